//! Finds the userinfo in an endpoint or a key, even where no URL parser would accept it.

use crate::util::redact::register_secret;

pub fn split_scheme(text: &str) -> (Option<&str>, &str) {
    match text.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            (Some(scheme), rest)
        }
        _ => (None, text),
    }
}

/// Everything up to the last `@`, since a password can contain any character.
fn split_userinfo(text: &str) -> Option<(&str, &str)> {
    split_scheme(text).1.rsplit_once('@')
}

/// Keeps the userinfo of `text`, and the password in it, out of all later output.
pub fn register_userinfo(text: &str) {
    let Some((userinfo, _)) = split_userinfo(text) else {
        return;
    };
    register_secret(userinfo);
    if let Some((_, password)) = userinfo.split_once(':') {
        register_secret(password);
    }
}

/// What follows the userinfo, which is registered as a secret.
pub fn strip_userinfo(text: &str) -> &str {
    register_userinfo(text);
    split_userinfo(text).map_or(text, |(_, address)| address)
}

/// For printing.
pub fn redact_userinfo(text: &str) -> String {
    match split_userinfo(text) {
        Some((_, address)) => format!("[redacted]@{address}"),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::redact::redact_registered;

    #[test]
    fn malformed_userinfo_is_removed_and_registered() {
        for password in ["12/slash-1", "at@sign-2", "has space-3", "a://scheme-4"] {
            for text in [
                format!("https://bob:{password}@a.test"),
                format!("bob:{password}@a.test"),
            ] {
                assert_eq!(redact_userinfo(&text), "[redacted]@a.test");
                assert_eq!(strip_userinfo(&text), "a.test");
                assert!(!redact_registered(password).contains(password));
            }
        }
    }
}
