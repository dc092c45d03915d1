//! Reads the name, and the scope, out of a longer identifier: an ARN, an ID, a URL or an address.

use crate::model::Name;
use crate::model::resource::attribute;

const ACCOUNT_DOMAIN: &str = ".iam.gserviceaccount.com";
/// An identifier with more segments names nothing that we know.
const MAX_SEGMENTS: usize = 24;

/// The fields of `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`.
struct Arn<'a> {
    service: &'a str,
    region: &'a str,
    account: &'a str,
    resource: &'a str,
}

impl<'a> Arn<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.strip_prefix("arn:")?.splitn(5, ':').skip(1);
        Some(Self {
            service: fields.next()?,
            region: fields.next()?,
            account: fields.next()?,
            resource: fields.next()?,
        })
    }
}

/// Without parts, a text holds no other name and is its own last name.
pub fn has_parts(text: &Name) -> bool {
    let is_separator = |byte| matches!(byte, b'/' | b':' | b'@' | b'*');
    text.raw().bytes().any(is_separator)
}

/// The text itself, and all that `names_inside` and `last_name` may find in it, for any type.
pub fn possible_names(identifier: &Name) -> impl Iterator<Item = Name> {
    let segments = identifier.raw().split('/').take(MAX_SEGMENTS);
    let inside = names_inside(identifier, None).into_iter().chain(segments);
    let whole = [identifier.clone(), last_name(identifier)];
    whole.into_iter().chain(inside.map(Name::from))
}

/// The names that an identifier may hold, if it is one of a type that `mark` marks. The whole text
/// is not among them.
pub fn names_inside<'a>(identifier: &'a Name, mark: Option<&str>) -> Vec<&'a str> {
    let text = identifier.raw();
    if let Some(arn) = Arn::parse(text) {
        return match mark {
            Some(mark) if mark.trim_matches(':') != arn.service => Vec::new(),
            _ => names_in_arn(&arn),
        };
    }
    if let Some((local_part, _)) = text.rsplit_once('@') {
        let address = text.rsplit(':').next().unwrap_or(text);
        let account = local_part.rsplit([':', '/']).next().unwrap_or(local_part);
        return if text.ends_with(ACCOUNT_DOMAIN) {
            vec![address, account]
        } else {
            vec![address]
        };
    }
    if let Some(rest) = ["s3://", "gs://"]
        .iter()
        .find_map(|it| text.strip_prefix(it))
    {
        return rest.split('/').take(1).collect();
    }
    match mark.filter(|mark| mark.starts_with('/')) {
        Some(collection) => Vec::from_iter(segment_after(text, collection)),
        // A queue's URL, or a Google identifier whose collection is not known.
        None if text.contains("://") || text.starts_with("projects/") => {
            text.rsplit('/').take(1).collect()
        }
        None => Vec::new(),
    }
}

/// A name may itself hold slashes, as those of log groups and parameters do.
fn names_in_arn<'a>(arn: &Arn<'a>) -> Vec<&'a str> {
    let resource = arn.resource.trim_end_matches([':', '/', '*']);
    if arn.service == "s3" && arn.account.is_empty() {
        return resource.split('/').take(1).collect();
    }
    let mut names = vec![resource];
    for (at, _) in resource.match_indices([':', '/']).take(MAX_SEGMENTS) {
        names.extend([&resource[at..], &resource[at + 1..]]);
    }
    // What follows a function's name is its version.
    names.extend(resource.split(':').nth(1));
    names
}

/// Azure spells a collection in any case, and a Google identifier may start with one.
fn segment_after<'a>(text: &'a str, collection: &str) -> Option<&'a str> {
    let collection = collection.trim_matches('/');
    let mut segments = text.split('/').take(MAX_SEGMENTS);
    segments.find(|segment| segment.eq_ignore_ascii_case(collection))?;
    segments.next()
}

/// What an identifier itself says of an argument that scopes its target.
pub fn scope_inside(identifier: &Name, argument: &str) -> Option<Name> {
    let text = identifier.raw();
    let found = match argument {
        attribute::REGION if let Some(arn) = Arn::parse(text) => Some(arn.region),
        attribute::REGION => segment_after(text, "regions"),
        attribute::PROJECT => match text.strip_suffix(ACCOUNT_DOMAIN) {
            Some(address) => address.rsplit_once('@').map(|(_, project)| project),
            None => segment_after(text, "projects"),
        },
        "location" => segment_after(text, "locations"),
        "zone" => segment_after(text, "zones"),
        "resource_group_name" => segment_after(text, "resourceGroups"),
        _ => None,
    };
    found
        .filter(|it| !matches!(*it, "" | "-" | "*"))
        .map(Name::from)
}

/// The account of an ARN, if it has one. `aws` is that of AWS's own policies.
pub fn account_inside(identifier: &Name) -> Option<Name> {
    let account = Arn::parse(identifier.raw())?.account;
    (!account.is_empty()).then(|| account.into())
}

/// The name at the end of an identifier, by which two spellings of something outside the root meet.
pub fn last_name(identifier: &Name) -> Name {
    let text = identifier.raw().trim_end_matches([':', '/', '*']);
    let is_bucket =
        text.starts_with("s3://") || text.starts_with("gs://") || text.contains(":s3:::");
    match names_inside(identifier, None).first() {
        Some(&bucket) if is_bucket => bucket.into(),
        _ => text.rsplit(['/', ':']).next().unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(identifier: &str, mark: Option<&str>, name: &str) -> bool {
        let identifier = identifier.into();
        let is_found = names_inside(&identifier, mark).contains(&name);
        assert!(!is_found || possible_names(&identifier).any(|it| it.is(name)));
        is_found
    }

    #[test]
    fn a_name_is_found_only_where_its_type_stands() {
        let group = "arn:aws:logs:eu-west-1:1:log-group:/app/web:*";
        assert!(holds(group, Some(":logs:"), "/app/web"));
        assert!(!holds(group, Some(":sqs:"), "/app/web"));
        assert!(holds("arn:aws:s3:::logs/app/*", Some(":s3:"), "logs"));
        assert!(!holds("arn:aws:s3:::logs/app", Some(":s3:"), "app"));
        assert!(holds("gs://logs/app", None, "logs"));

        let topic = "projects/shop/topics/orders";
        assert!(holds(topic, Some("/topics/"), "orders"));
        assert!(!holds(topic, Some("/topics/"), "shop"));
        assert!(!holds(topic, Some("/subscriptions/"), "orders"));

        let member = "serviceAccount:web@shop.iam.gserviceaccount.com";
        assert!(holds(member, Some("/serviceAccounts/"), "web"));
        assert!(!holds("user:web@example.com", None, "web"));
    }

    #[test]
    fn an_identifier_states_its_own_scope() {
        let scope = |text: &str, argument| scope_inside(&text.into(), argument);
        let queue = "arn:aws:sqs:us-west-2:1:jobs";
        assert_eq!(scope(queue, "region"), Some("us-west-2".into()));
        assert_eq!(scope("arn:aws:iam::1:role/web", "region"), None);
        let vault = "/subscriptions/0/resourcegroups/keys/providers/Microsoft.KeyVault/vaults/a";
        assert_eq!(scope(vault, "resource_group_name"), Some("keys".into()));
        assert_eq!(scope("projects/-/serviceAccounts/a", "project"), None);
    }
}
