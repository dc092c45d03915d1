//! Lets what is known of one Pulumi stack hold for the others of its project.

use crate::finding::FindingKey;

const PREFIX: &str = "urn:pulumi:";

/// The stack that a URN names.
pub fn stack_of(address: &str) -> Option<&str> {
    Some(address.strip_prefix(PREFIX)?.split_once("::")?.0)
}

/// The key itself. For Pulumi also the key without its stack, and without the stack's name in the
/// names of its resources, as in `web-dev`.
pub fn in_any_stack(key: FindingKey) -> Vec<FindingKey> {
    let Some(stack) = stack_of(&key.dependent) else {
        return vec![key];
    };
    let changed = |change: &dyn Fn(&str) -> String| FindingKey {
        dependent: change(&key.dependent).into(),
        prerequisite: key.prerequisite.as_deref().map(|it| change(it).into()),
        ..key.clone()
    };
    let without_stack = |urn: &str| {
        urn.split_once("::")
            .map_or(urn, |(_, rest)| rest)
            .to_owned()
    };
    let without_name = |urn: &str| without_word(&without_stack(urn), stack);
    let mut keys = vec![key.clone(), changed(&without_stack), changed(&without_name)];
    keys.dedup();
    keys
}

/// `address` is `PROJECT::TYPE::NAME`, of which only the name changes.
fn without_word(address: &str, word: &str) -> String {
    let name = address.splitn(3, "::").last().unwrap_or_default();
    let mut result = address[..address.len() - name.len()].to_owned();
    let mut next = 0;
    for (at, _) in name.match_indices(word) {
        let end = at + word.len();
        if !name[..at].ends_with(char::is_alphanumeric)
            && !name[end..].starts_with(char::is_alphanumeric)
        {
            result.extend([&name[next..at], "*"]);
            next = end;
        }
    }
    result + &name[next..]
}
