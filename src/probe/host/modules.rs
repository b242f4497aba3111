//! Which kernel modules are loaded, and which can be.

use std::collections::HashSet;

use crate::facts::host::{Machine, Module};
use crate::rootfs::RootFs;
use crate::util::fact::{Fact, Unavailable, UndecidedCause, inconclusive, not_applicable};
use crate::util::format::get_base_name;

const MODULE_DIRECTORIES: [&str; 2] = ["/lib/modules", "/usr/lib/modules"];
/// A file hides those of the same name in later directories.
const MODPROBE_DIRECTORIES: [&str; 4] = [
    "/etc/modprobe.d",
    "/run/modprobe.d",
    "/usr/lib/modprobe.d",
    "/lib/modprobe.d",
];
/// Another `install` command may load the module after all.
const NO_OP_COMMANDS: [&str; 6] = ["true", "false", ":", "exit", "echo", "logger"];

/// The releases that have modules installed.
pub fn list_installed_kernels(root: &RootFs) -> Vec<String> {
    let mut releases = Vec::new();
    for directory in MODULE_DIRECTORIES {
        for release in root.list_directory(directory).unwrap_or_default() {
            if root.exists(&format!("{directory}/{release}/modules.dep")) {
                releases.push(release);
            }
        }
    }
    releases
}

/// Whether using a module's feature cannot make the kernel load anything.
pub fn is_in_kernel(root: &RootFs, machine: &Machine, name: &str) -> bool {
    let is_monolithic = root.exists("/proc/self") && !root.exists("/proc/modules");
    if is_monolithic || root.exists(&format!("/sys/module/{name}")) {
        return true;
    }
    let built_in = read_index_file(root, machine, "modules.builtin");
    matches!(built_in, Ok(Some(index)) if contains_module(&index, name))
}

fn read_index_file(root: &RootFs, machine: &Machine, name: &str) -> Fact<Option<String>> {
    for directory in MODULE_DIRECTORIES {
        if let Some(text) = root.read_text(&format!("{directory}/{}/{name}", machine.kernel))? {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

fn contains_module(index: &str, name: &str) -> bool {
    let spellings = [name.replace('-', "_"), name.replace('_', "-")];
    spellings.iter().any(|name| {
        memchr::memmem::find(index.as_bytes(), format!("/{name}.ko").as_bytes()).is_some()
    })
}

struct ModprobeFile {
    path: String,
    text: String,
}

fn read_modprobe_files(root: &RootFs) -> Fact<Vec<ModprobeFile>> {
    let mut seen_names = HashSet::new();
    let mut files = Vec::new();
    for directory in MODPROBE_DIRECTORIES {
        for name in root.list_directory(directory)? {
            let path = format!("{directory}/{name}");
            if !name.ends_with(".conf") || !seen_names.insert(name) {
                continue;
            }
            let text = match root.read_text(&path) {
                // A link to /dev/null masks a file.
                Err(Unavailable::Undecided(UndecidedCause::Inconclusive, _)) => String::new(),
                text => text?.unwrap_or_default(),
            };
            files.push(ModprobeFile { path, text });
        }
    }
    Ok(files)
}

/// Whether `line` replaces loading the module `name` with a command that does nothing.
fn blocks_module(line: &str, name: &str) -> bool {
    let words: Vec<_> = line.split_whitespace().collect();
    let ["install", module, command, ..] = words[..] else {
        return false;
    };
    module.replace('-', "_") == name
        && NO_OP_COMMANDS.contains(&get_base_name(command.trim_end_matches(';')))
        && !line.contains("modprobe ")
        && !line.contains("insmod ")
}

pub struct ModuleIndex<'a> {
    root: &'a RootFs,
    built_in: String,
    loadable: Option<String>,
    /// Only a module that is not loaded depends on these.
    modprobe_files: Fact<Vec<ModprobeFile>>,
}

impl<'a> ModuleIndex<'a> {
    pub fn read(root: &'a RootFs, machine: &Machine) -> Fact<Self> {
        Ok(Self {
            root,
            built_in: read_index_file(root, machine, "modules.builtin")?.unwrap_or_default(),
            loadable: read_index_file(root, machine, "modules.dep")?,
            modprobe_files: read_modprobe_files(root),
        })
    }

    pub fn get_state(&self, name: &str) -> Fact<Module> {
        let root = self.root;
        let name = name.replace('-', "_");
        let is_loaded = root.is_live() && root.exists(&format!("/sys/module/{name}"));
        if is_loaded || contains_module(&self.built_in, &name) {
            return Ok(Module::Present);
        }
        let Some(loadable) = &self.loadable else {
            return self.explain_missing_index();
        };
        if !contains_module(loadable, &name) {
            return Ok(Module::Absent);
        }
        for file in self.modprobe_files.as_ref().map_err(Unavailable::clone)? {
            if file.text.lines().any(|line| blocks_module(line, &name)) {
                return Ok(Module::BlockedBy(file.path.clone()));
            }
        }
        const MODULES_DISABLED: &str = "/proc/sys/kernel/modules_disabled";
        if root.is_live() && root.read_text_or_empty(MODULES_DISABLED).trim() == "1" {
            return Ok(Module::LoadingDisabled);
        }
        Ok(Module::Loadable)
    }

    fn explain_missing_index(&self) -> Fact<Module> {
        if !self.root.is_live() {
            return not_applicable("the image has no kernel");
        }
        if self.root.exists("/proc/modules") && !list_installed_kernels(self.root).is_empty() {
            return Ok(Module::KernelReplaced);
        }
        inconclusive("there is no index of modules for this kernel, as in a container")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_install_command_that_does_nothing_blocks_a_module() {
        assert!(blocks_module(
            "install br-netfilter /bin/false",
            "br_netfilter"
        ));
        assert!(!blocks_module("blacklist overlay", "overlay"));
        assert!(!blocks_module(
            "install overlay /usr/local/bin/load",
            "overlay"
        ));
        assert!(!blocks_module(
            "install overlay true; modprobe -i overlay",
            "overlay"
        ));
    }
}
