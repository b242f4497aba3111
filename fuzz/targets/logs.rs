#![no_main]

use prejoin::report::style::Style;
use prejoin::triage::Scanner;

/// The input is scanned as it is, and then after the magic number of each compressed format and of zip.
const PREFIXES: [&[u8]; 5] = [
    b"",
    b"\x1f\x8b\x08",
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"PK\x03\x04",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut scanner = Scanner::new();
    for prefix in PREFIXES {
        scanner.scan("log", [prefix, input].concat().as_slice());
    }
    let output = scanner.finish().render(&Style::default());
    assert!(!output.contains(|c: char| c.is_control() && c != '\n'));
});
