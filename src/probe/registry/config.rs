//! Finds the registries.yaml that a join will read.

use crate::facts::registry::RegistriesFile;
use crate::join::{Join, JoinKind};
use crate::model::linux::files::DecodedText;
use crate::model::registry::config::{self, Registries};
use crate::rootfs::RootFs;
use crate::shell;
use crate::util::fact::{Fact, UndecidedCause, undecided};

/// The first file that exists. The clients do not merge them.
pub fn read_registries_file(join: &Join, root: &RootFs) -> Fact<RegistriesFile> {
    let (preferred_path, fallback_paths) = list_search_paths(join);
    let mut remaining_paths = [preferred_path.as_str()]
        .into_iter()
        .chain(fallback_paths.iter().copied());
    while let Some(path) = remaining_paths.next() {
        let Some(mut file) = read_file(join, root, path)? else {
            continue;
        };
        let shadowed_path =
            remaining_paths.find(|path| has_other_settings(join, root, path, &file));
        file.ignored_path = shadowed_path.map(str::to_owned);
        return Ok(file);
    }
    let misspellings = [
        preferred_path.replace(".yaml", ".yml"),
        preferred_path.replace("registries.", "registry."),
    ];
    Ok(RegistriesFile {
        path: preferred_path.clone(),
        parsed: None,
        ignored_path: misspellings.into_iter().find(|path| root.exists(path)),
    })
}

/// The preferred path, and those that are tried when it does not exist.
fn list_search_paths(join: &Join) -> (String, &'static [&'static str]) {
    if let Some(path) = &join.registries_file {
        return (path.clone(), &[]);
    }
    if join.kind == JoinKind::SystemAgent {
        let fallback_paths = &[
            "/etc/rancher/rke2/registries.yaml",
            "/etc/rancher/k3s/registries.yaml",
        ];
        return (
            "/etc/rancher/agent/registries.yaml".to_owned(),
            fallback_paths,
        );
    }
    let path = match join.settings.get_text("private-registry") {
        Some(path) => path.to_owned(),
        None => format!(
            "/etc/rancher/{}/registries.yaml",
            join.distro.get_executable_name()
        ),
    };
    (path, &[])
}

fn read_file(join: &Join, root: &RootFs, path: &str) -> Fact<Option<RegistriesFile>> {
    let content = match join.effects.files.get(path) {
        Some(text) if shell::is_unknown(text) => {
            return undecided(
                UndecidedCause::Deferred,
                format!(
                    "the command writes {path} with text that is known only when it runs: pass --registries-file"
                ),
            );
        }
        Some(text) => Some(DecodedText::decode(text.as_bytes())),
        // The option names a file of this machine, even when an image is checked.
        None if join.registries_file.is_some() => root.to_host().read_config(path)?,
        None => root.read_config(path)?,
    };
    let Some(content) = content else {
        return Ok(None);
    };
    let parsed = if content.is_malformed {
        Err(config::RegistriesError::NotUtf8)
    } else {
        config::parse(&content.text)
    };
    Ok(Some(RegistriesFile {
        path: path.to_owned(),
        parsed: Some(parsed),
        ignored_path: None,
    }))
}

/// Whether the file at `path` has settings, and they differ from those of `selected`.
fn has_other_settings(join: &Join, root: &RootFs, path: &str, selected: &RegistriesFile) -> bool {
    let Ok(Some(file)) = read_file(join, root, path) else {
        return false;
    };
    let has_settings =
        matches!(&file.parsed, Some(Ok(settings)) if *settings != Registries::default());
    has_settings && file.parsed != selected.parsed
}
