//! Whether the release that will run has a flag: by the installed executable's `--help`, else by the built-in tables.

use std::collections::BTreeSet;

use super::keys;
use crate::join::Join;
use crate::join::diagnostic::DiagnosticKind;
use crate::model::cluster::releases::RELEASES;
use crate::model::cluster::version::Version;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlagSupport {
    Supported,
    /// The tables lack it, and may not cover the release.
    Unconfirmed,
    Unsupported,
}

/// The flag names in the output of `--help`. `None` for any other text.
pub fn parse_help(text: &str) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for line in text.lines().map(str::trim_start) {
        // As in `--token value, -t value  (cluster) Token`. The description may mention other flags.
        if let Some(definition) = line.strip_prefix("--") {
            let name = definition
                .split([' ', '\t', ',', '='])
                .next()
                .unwrap_or_default();
            names.insert(name.to_owned());
        }
    }
    (names.contains("server") && names.contains("token")).then_some(names)
}

/// Whether `--help` could tell more than the tables do about the flags of `join`.
pub fn needs_help_output(join: &Join, version: &Version) -> bool {
    let has_unknown_name = join
        .diagnostics
        .iter()
        .any(|diagnostic| get_unknown_name(&diagnostic.kind).is_some());
    has_unknown_name
        || !RELEASES.covers_version(version)
        || join
            .settings
            .keys()
            .any(|(key, _)| is_added_after(key, version))
}

/// The flag or key that a diagnostic reports as absent from the tables of the join's role.
pub fn get_unknown_name(kind: &DiagnosticKind) -> Option<&str> {
    match kind {
        DiagnosticKind::UnknownFlag { flag, .. } => Some(flag.trim_start_matches('-')),
        DiagnosticKind::UnknownKey { key, .. }
        | DiagnosticKind::ServerOnlyKey(key)
        | DiagnosticKind::ServerOnlyFlag(key) => Some(key),
        _ => None,
    }
}

pub fn is_listed_in_help(join: &Join, name: &str) -> bool {
    join.installed_flags
        .as_ref()
        .is_some_and(|flags| flags.contains(name))
}

fn is_added_after(name: &str, version: &Version) -> bool {
    !RELEASES.predates_tables(version)
        && RELEASES
            .added_flags
            .get(name)
            .is_some_and(|releases| version.predates(releases))
}

/// For a `name` that the tables lack for the join's distribution and role.
pub fn classify_unknown_flag(join: &Join, name: &str, is_misspelling: bool) -> FlagSupport {
    if is_listed_in_help(join, name) {
        return FlagSupport::Supported;
    }
    let version = join.version.as_ref();
    let is_covered = version.is_some_and(|version| RELEASES.covers_version(version));
    // A later release may extend a flag to another role or distribution.
    let is_later_release = version.is_some_and(|version| {
        version.patch.is_some() && !is_covered && !RELEASES.predates_tables(version)
    });
    let is_misplaced = keys::is_known_in_any_role(name) && !is_later_release;
    let is_removed = RELEASES.removed_flags.iter().any(|removal| {
        removal.names.iter().any(|removed| removed == name)
            && version.is_none_or(|version| !version.predates(&removal.releases))
    });
    if join.installed_flags.is_some() || is_misspelling || is_covered || is_misplaced || is_removed
    {
        FlagSupport::Unsupported
    } else {
        FlagSupport::Unconfirmed
    }
}

/// For a `name` that the tables have, and that this release may not have yet, or no longer.
pub fn classify_known_flag(join: &Join, name: &str) -> FlagSupport {
    let Some(version) = &join.version else {
        return FlagSupport::Supported;
    };
    if is_listed_in_help(join, name) {
        return FlagSupport::Supported;
    }
    let is_covered = RELEASES.covers_version(version);
    let is_missing_from_help = join.installed_flags.is_some()
        && !RELEASES.hidden_flags.iter().any(|hidden| hidden == name);
    if is_added_after(name, version) {
        return if is_covered || is_missing_from_help {
            FlagSupport::Unsupported
        } else {
            FlagSupport::Unconfirmed
        };
    }
    // A deprecated flag is often hidden before it is removed.
    if is_missing_from_help && !is_covered {
        return FlagSupport::Unconfirmed;
    }
    FlagSupport::Supported
}

#[cfg(test)]
mod tests {
    use super::FlagSupport::*;
    use super::*;

    const HELP: &str = "OPTIONS:\n   --server value, -s value  Server\n   --token value  Replaces --old\n   --future\tNew\n";

    fn build_join(version: &str, help: &str) -> Join {
        Join {
            version: version.parse().ok(),
            installed_flags: parse_help(help),
            ..Join::default()
        }
    }

    #[test]
    fn help_gives_only_the_defined_flags() {
        assert_eq!(
            Vec::from_iter(parse_help(HELP).unwrap()),
            ["future", "server", "token"]
        );
        assert_eq!(parse_help("k3s version v1.37.4+k3s1"), None);
    }

    #[test]
    fn unknown_flag_is_unsupported_only_with_evidence() {
        for (version, help, name, expected) in [
            ("1.37.4", "", "future", Unsupported),
            ("1.37.4", HELP, "future", Supported),
            ("1.37.99", "", "future", Unconfirmed),
            ("1.37", "", "future", Unconfirmed),
            ("", "", "future", Unconfirmed),
            ("1.99.0", HELP, "other", Unsupported),
            ("1.37", "", "tls-san", Unsupported),
            ("1.99.0", "", "tls-san", Unconfirmed),
            ("1.99.0", "", "no-deploy", Unsupported),
            ("1.24.0", "", "no-deploy", Unconfirmed),
        ] {
            assert_eq!(
                classify_unknown_flag(&build_join(version, help), name, false),
                expected,
                "{name} in {version}"
            );
        }
        assert_eq!(
            classify_unknown_flag(&build_join("1.99.0", ""), "tokne", true),
            Unsupported
        );
    }

    #[test]
    fn known_flag_depends_on_the_patch_release() {
        for (version, help, name, expected) in [
            ("1.36.7", "", "apiserver-lb-policy", Unsupported),
            ("1.36.8", "", "apiserver-lb-policy", Supported),
            ("1.34.99", "", "apiserver-lb-policy", Unconfirmed),
            ("1.34.99", HELP, "apiserver-lb-policy", Unsupported),
            ("1.29.9", "", "supervisor-metrics", Supported),
            ("1.99.0", HELP, "docker", Unconfirmed),
            ("1.99.0", HELP, "disable-agent", Supported),
        ] {
            assert_eq!(
                classify_known_flag(&build_join(version, help), name),
                expected,
                "{name} in {version}"
            );
        }
    }
}
