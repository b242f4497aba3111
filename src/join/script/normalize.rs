//! Undoes what terminals, forums and word processors do to a command.

use regex_lite::Regex;

use crate::util::collections::unique;

/// The name of a Windows form of join. It applies only to text that holds no Linux join.
pub fn detect_windows_form(text: &str) -> Option<&'static str> {
    let text = replace_matches(text, r"(?m)(^|\s)#.*", "").to_lowercase();
    let has = |markers: &[&str]| markers.iter().any(|marker| text.contains(marker));
    if has(&[
        "wins-agent-install.ps1",
        "install.ps1",
        "curl.exe",
        "set-executionpolicy",
        "-cachecksum",
    ]) {
        return Some("Windows RKE2");
    }
    has(&["powershell -nologo", r"c:\:c:\host"]).then_some("Windows RKE1")
}

/// Removes what is around the command and no part of it: line endings, prompts and code fences.
pub fn strip_prompts(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // `<token>` would read as two redirections.
    let text = replace_matches(&text, r"([ =/])<(\w([\w -]*\w)?)>", "$1{$2}");
    if text.starts_with("#!") {
        return text;
    }
    // A prompt names a user or a directory, or touches its sign. `key: # comment` in a here-document does neither.
    let prompt = r"(\[[^\]\n]*@[^\]\n]*\]|[\w.-]+@[\w.-]+:[^\s$#]*|[\w.-]+:[~/][^\s$#]*) ?[$#]|(\[[^\]\n]*\]|[\w.-]+:[^\s$#]+)[$#]|[$%❯]";
    replace_matches(&text, &format!(r"(?m)^[ \t]*(```.*|({prompt})[ \t]+)"), "")
        .replace("\\\n> ", "\\\n")
}

/// For a paste in which `#` is root's prompt.
pub fn strip_root_prompts(text: &str) -> String {
    replace_matches(text, r"(?m)^[ \t]*# ", "")
}

pub fn strip_quotes(text: &str) -> String {
    text.replace(['"', '\''], "")
}

/// The command as its author typed it, and a description of each defect that was repaired.
pub fn repair_typography(text: &str) -> (String, Vec<&'static str>) {
    let repairs = [
        ("curly quotes", "[“”„]", "\""),
        ("curly quotes", "[‘’]", "'"),
        (
            "a long dash in place of hyphens",
            r"(\s)[–—]([a-z][a-z-]{3,})",
            "$1--$2",
        ),
        ("a long dash in place of hyphens", r"(\s)[–—−]", "$1-"),
        (
            "a non-breaking or invisible space",
            "[\u{a0}\u{202f}\u{3000}]",
            " ",
        ),
        (
            "a non-breaking or invisible space",
            "[\u{200b}\u{feff}]",
            "",
        ),
        (
            "a space after a line's final backslash",
            r"\\[ \t]+\n",
            "\\\n",
        ),
        (
            "a space after a line's final backslash",
            r"[ \t]\\[ \t]+",
            " ",
        ),
        (
            "a line break with no backslash",
            r"([^\\\n])\n[ \t]*(--[a-z][a-z-]*[ =\n]|--[a-z-]+$|\| )",
            "$1 $2",
        ),
    ];
    let mut repaired = text.to_owned();
    let mut defects = Vec::new();
    for (defect, pattern, replacement) in repairs {
        let replaced = replace_matches(&repaired, pattern, replacement);
        if replaced != repaired {
            defects.push(defect);
            repaired = replaced;
        }
    }
    (repaired, unique(defects))
}

fn replace_matches(text: &str, pattern: &str, replacement: &str) -> String {
    Regex::new(pattern)
        .expect("a fixed pattern")
        .replace_all(text, replacement)
        .into_owned()
}
