//! What the name of a flag, key, variable or header says about its value.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NameKind {
    Secret,
    /// The name has other uses, as `key` has in a taint. The value is secret if it looks random.
    Ambiguous,
    /// The value is a scheme and credentials, or a list of cookies.
    Header,
    /// The value is `user:password`.
    UserAndPassword,
    /// The value may have userinfo.
    Url,
}

/// Matched against the end of a name, so that `PGPASSWORD` and `IPSECPSK` count.
const SECRET_SUFFIXES: [&str; 12] = [
    "token",
    "tokens",
    "secret",
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "pwd",
    "psk",
    "auth",
    "credential",
    "credentials",
];

/// The words before `key` that make it a cryptographic one.
const KEY_QUALIFIERS: [&str; 14] = [
    "secret",
    "access",
    "private",
    "join",
    "api",
    "auth",
    "encryption",
    "license",
    "ssh",
    "signing",
    "shared",
    "client",
    "master",
    "account",
];

/// Last words that only describe the encoding, as in `client-key-data`.
const ENCODING_WORDS: [&str; 6] = ["value", "data", "string", "plain", "b64", "base64"];

/// Last words that make the value a property of the secret, as in `--token-file`.
const PROPERTY_WORDS: [&str; 12] = [
    "file",
    "path",
    "dir",
    "name",
    "namespace",
    "ref",
    "ttl",
    "type",
    "stdin",
    "hash",
    "checksum",
    "id",
];

pub(super) fn classify_name(name: &str) -> Option<NameKind> {
    match name {
        "-u" | "-U" | "--user" | "--proxy-user" | "--creds" => {
            return Some(NameKind::UserAndPassword);
        }
        "-t" | "-p" => return Some(NameKind::Ambiguous),
        _ => {}
    }
    // In a host name or a dotted key, only the last component describes the value.
    let mut words = split_words(name.rsplit('.').next()?);
    words.pop_if(|word| ENCODING_WORDS.contains(&word.as_str()));
    let last_word = words.last()?.as_str();
    let joined = words.concat();
    let stem = joined.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| stem.ends_with(suffix));

    if has_suffix(&["authorization", "cookie"]) {
        return Some(NameKind::Header);
    }
    if has_suffix(&["proxy", "endpoint", "dsn"]) {
        return Some(NameKind::Url);
    }
    let is_qualified_key = stem.strip_suffix("key").is_some_and(|prefix| {
        name.starts_with('-') || KEY_QUALIFIERS.iter().any(|word| prefix.ends_with(word))
    });
    let is_abbreviation = words.len() > 1 && matches!(last_word, "pass" | "pw");
    if has_suffix(&SECRET_SUFFIXES) || is_qualified_key || is_abbreviation {
        return Some(NameKind::Secret);
    }
    let mentions_secret = words
        .iter()
        .any(|word| SECRET_SUFFIXES.contains(&word.as_str()));
    let is_ambiguous = matches!(last_word, "key" | "signature" | "sig" | "pass" | "pw")
        || (mentions_secret && !PROPERTY_WORDS.contains(&last_word));
    is_ambiguous.then_some(NameKind::Ambiguous)
}

/// The lowercase words of a name in kebab case, snake case or camel case.
fn split_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for character in name.chars() {
        if follows_lowercase && character.is_ascii_uppercase() {
            spaced.push('-');
        }
        follows_lowercase = character.is_ascii_lowercase();
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(['-', '_'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
