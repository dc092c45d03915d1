//! Terraform addresses as people write them.

pub mod pattern;

/// An address without its instance keys, which may themselves hold brackets and quotes.
pub fn without_keys(address: &str) -> String {
    split_keys(address).0
}

/// An address without its instance keys, and those keys one after the other: `["a"][0]`.
pub fn split_keys(address: &str) -> (String, String) {
    let (mut bare, mut keys) = (String::with_capacity(address.len()), String::new());
    let (mut in_key, mut in_string) = (false, false);
    let mut characters = address.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if in_string => {
                keys.extend(characters.next());
                continue;
            }
            '"' if in_key => in_string = !in_string,
            '[' | ']' if !in_string => in_key = character == '[',
            _ if !in_key => {
                bare.push(character);
                continue;
            }
            _ => {}
        }
        keys.push(character);
    }
    (bare, keys)
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_dropped_whatever_they_hold() {
        assert_eq!(
            super::without_keys(r#"module.a["x]\".y"].helm_release.web[0]"#),
            "module.a.helm_release.web"
        );
    }
}
