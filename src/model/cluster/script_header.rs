//! The assignments that Rancher puts in front of the install script that it serves.

use crate::model::linux::env_file::{self, Env};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptHeader {
    /// `agent-tls-mode` is `strict`. Releases that write no such line are never strict.
    pub strict: bool,
    pub server_url: Option<String>,
    pub binary_base_url: Option<String>,
    pub checksum: Option<String>,
}

/// `None` when the text is no shell script.
pub fn parse(script: &str) -> Option<ScriptHeader> {
    let mut lines = script.trim_start().lines();
    lines.next()?.strip_prefix("#!")?;
    // The body assigns the same names again, so stop at the first line that is not the header's.
    let header: Env = lines
        .filter(|line| !line.trim().is_empty())
        .map_while(|line| {
            env_file::parse_assignment(line.trim_prefix("export "))
                .filter(|_| !line.starts_with([' ', '\t']))
        })
        .collect();
    let value = |name| env_file::get_value(&header, name).map(str::to_owned);
    Some(ScriptHeader {
        strict: value("STRICT_VERIFY").is_some_and(|mode| mode.eq_ignore_ascii_case("true")),
        server_url: value("CATTLE_SERVER"),
        binary_base_url: value("CATTLE_AGENT_BINARY_BASE_URL"),
        checksum: value("CATTLE_CA_CHECKSUM"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_header_counts() {
        let body =
            "#!/bin/sh\nSTRICT_VERIFY=false\n    CATTLE_CA_CHECKSUM=\"\"\nCATTLE_SERVER=\"$2\"\n";
        for (line, strict) in [
            ("STRICT_VERIFY=\"true\"", true),
            ("export STRICT_VERIFY='true'", true),
            ("export STRICT_VERIFY='false'", false),
            ("", false),
        ] {
            let header = parse(&format!(
                "#!/usr/bin/env sh\n{line}\n\nCATTLE_SERVER=https://r\nCATTLE_CA_CHECKSUM=\"ab\"\n\n{body}"
            ))
            .unwrap();
            assert_eq!(
                header,
                ScriptHeader {
                    strict,
                    server_url: Some("https://r".into()),
                    binary_base_url: None,
                    checksum: Some("ab".into())
                }
            );
        }
        assert_eq!(parse("<!doctype html>"), None);
    }
}
