//! Holds the layers of docs/architecture.md: a module imports only from lower layers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Lowest first. Modules in one layer do not import each other.
const LAYERS: [&[&str]; 13] = [
    &["timing", "finding", "interrupt"],
    &["util"],
    &["model"],
    &["clock", "shell", "rootfs", "catalog"],
    &["net", "join"],
    &["facts"],
    &["probe", "check"],
    &["site", "mesh"],
    &["report"],
    &["runner", "triage", "compare"],
    &["cli"],
    &["schemas"],
    &["lib", "main"],
];

const PURE_MODULES: [&str; 6] = ["model", "shell", "catalog", "facts", "check", "report"];
const IO_MODULES: [&str; 5] = ["clock", "interrupt", "rootfs", "net", "probe"];
const IO_LIBRARIES: &str = r"\b(std::(fs|process|env|thread|net::(Tcp|Udp))|tokio::|(Instant|SystemTime)::now|rustix::(fs|net|process))";

struct SourceFile {
    path: PathBuf,
    /// The top-level module that it belongs to.
    module: String,
    /// Without its unit tests.
    code: String,
}

fn list_source_files(directory: &Path, files: &mut Vec<SourceFile>) {
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        }
        if path.is_dir() {
            list_source_files(&path, files);
            continue;
        }
        let relative_path = path.strip_prefix(get_source_directory()).unwrap();
        let module = relative_path
            .with_extension("")
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_owned();
        files.push(SourceFile { path, module, code });
    }
}

fn get_source_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn read_sources() -> Vec<SourceFile> {
    let mut files = Vec::new();
    list_source_files(&get_source_directory(), &mut files);
    assert!(files.len() > 100);
    files
}

/// The other top-level modules that `file` names, as `crate::module` or inside `crate::{...}`.
fn list_imports(file: &SourceFile) -> BTreeSet<&str> {
    let pattern = Regex::new(r"\bcrate::(?:(\w+)|\{([\w\s,]+)\})").unwrap();
    let matches = pattern
        .captures_iter(&file.code)
        .map(|captures| captures.extract::<1>().1[0]);
    let names = matches.flat_map(|names| names.split(',')).map(str::trim);
    names
        .filter(|name| !name.is_empty() && *name != file.module)
        .collect()
}

fn get_layer(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn every_module_imports_only_from_lower_layers() {
    let mut violations = Vec::new();
    for file in read_sources() {
        for import in list_imports(&file) {
            if get_layer(import) >= get_layer(&file.module) {
                violations.push(format!("{} imports {import}", file.path.display()));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn pure_modules_do_no_io() {
    let io_libraries = Regex::new(IO_LIBRARIES).unwrap();
    let mut violations = Vec::new();
    for file in read_sources()
        .iter()
        .filter(|file| PURE_MODULES.contains(&file.module.as_str()))
    {
        let modules = list_imports(file)
            .into_iter()
            .filter(|import| IO_MODULES.contains(import));
        let libraries = io_libraries
            .find_iter(&file.code)
            .map(|found| found.as_str());
        violations.extend(
            modules
                .chain(libraries)
                .map(|name| format!("{} uses {name}", file.path.display())),
        );
    }
    assert!(violations.is_empty(), "{violations:#?}");
}
