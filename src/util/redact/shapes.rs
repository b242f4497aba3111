//! Secrets that their own format identifies.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::get_range;

/// Where a pattern has a capture group, only the group is secret.
const PATTERNS: [&str; 15] = [
    // A private key, which may be truncated at either end.
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)",
    r"(?:[\w+/=]{16,}(?:\s|\\n)*)+[\w+/=]*(?:\s|\\n)*-----END [A-Z ]*PRIVATE KEY",
    // RKE2 and K3s tokens, with and without their CA hash.
    r#"K10[0-9a-fA-F]*::[^\s"”'’]+"#,
    r#"::(?:server|node):([^\s"”'’]+)"#,
    // Rancher's API tokens and import URLs.
    r"(?:token|kubeconfig)-[a-z0-9-]+:[a-z0-9]{20,}",
    r#"/v3/import/([^\s_"”'’]+)"#,
    // A JWT, and a Kubernetes bootstrap token.
    r"eyJ[\w-]{8,}\.[\w.-]+",
    r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
    // Tailscale, GitHub, GitLab, Docker Hub, Vault, Slack, Google and AWS.
    r"\b(?:tskey-|gh[opsur]_|github_pat_|glpat-|dckr_pat_|hvs\.|xox[abprs]-|AIza)[\w-]{10,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    // Go's URL parser repeats the start of a password that contains a delimiter.
    r#"://[^\s:/]+:([^\s"\\@]+)\\?": invalid port\b"#,
    r#"":([^\s"\\]+)\\?" after host"#,
    // The userinfo of a percent-encoded URL, and MySQL's attached password.
    r"%3A%2F%2F(\S+)%40",
    r"\bmysql\w* (?:\S+ ){0,6}?-p(\S+)",
    // A crypt(3) password hash.
    r"\$(?:2[aby]|5|6|y|apr1)\$[\w./$=]{16,}",
];

/// Rancher's cluster tokens are 54 letters and digits.
const MIN_OPAQUE_TOKEN_BYTES: usize = 40;

pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    static REGEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&PATTERNS.join("|")).expect("PATTERNS are valid"));
    let mut ranges = Vec::new();
    for captures in REGEX.captures_iter(text) {
        let innermost = captures.iter().flatten().last();
        ranges.extend(innermost.map(|secret| secret.range()));
    }
    for run in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        if run.len() >= MIN_OPAQUE_TOKEN_BYTES && !is_digest(run) {
            ranges.push(get_range(text, run));
        }
    }
    ranges
}

fn is_digest(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
