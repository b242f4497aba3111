//! Finds the join's settings in a file that the service does not read.

use super::JoinResolver;
use super::config_files::get_default_config_path;
use crate::join::config::settings::Settings;
use crate::join::diagnostic::{DiagnosticKind, SourceLocation};
use crate::join::{JoinKind, Role};
use crate::util::format::get_base_name;
use crate::util::yaml::{self, Node};

const MAX_CANDIDATES: usize = 64;
const DROP_IN_NAME: &str = "50-join.yaml";
/// A word in a file's name that shows it was set aside on purpose.
const INACTIVE_WORDS: [&str; 16] = [
    "backup", "bak", "bkp", "disabled", "dist", "example", "j2", "old", "orig", "rpmnew",
    "rpmsave", "sample", "swp", "template", "tmpl", "tpl",
];

impl JoinResolver<'_> {
    /// When no source sets the server or the token, reports a stray file that does, and merges it into `from_files`
    /// so that the intended join is checked.
    pub(super) fn read_stray_config(
        &mut self,
        from_files: &mut Settings,
        other_sources: &[&Settings],
        role: Option<Role>,
    ) {
        let mut settings = from_files.clone();
        for source in other_sources {
            settings.override_with((*source).clone());
        }
        let Some(missing_key) = self.find_missing_key(&settings, role) else {
            return;
        };
        let mut candidates = self.list_stray_candidates().into_iter();
        let Some(path) = candidates.find(|path| self.sets_key(path, missing_key)) else {
            return;
        };
        let mut expected_path = self.join.config_path.clone();
        if self.will_exist(&expected_path) {
            expected_path += &format!(".d/{DROP_IN_NAME}");
        }
        self.add_diagnostic(
            &SourceLocation::from_path(&path),
            DiagnosticKind::MisnamedFile(expected_path),
        );
        self.read_config_file(path, from_files);
    }

    fn find_missing_key(&self, settings: &Settings, role: Option<Role>) -> Option<&'static str> {
        let join = &self.join;
        let is_fully_read = join.diagnostics.is_empty()
            && join.unreadable_files.is_empty()
            && !self.has_unresolved_settings();
        let uses_default_path = self.input.config.is_none()
            && self.input.server.is_none()
            && join.config_path == get_default_config_path(join.distro);
        if join.kind == JoinKind::Template || !is_fully_read || !uses_default_path {
            return None;
        }
        let may_have_data_file = |path: &str| {
            let default_data_dir = join.distro.get_default_data_dir();
            let data_dir = settings.get_text("data-dir").unwrap_or(&default_data_dir);
            // Only root can tell that it is absent.
            self.root.read_entry(&format!("{data_dir}/{path}")) != Ok(None)
        };
        if settings.has("server") {
            let has_credential = settings.has_token()
                || self.input.token.is_some()
                || may_have_data_file("agent/client-kubelet.crt");
            return (!has_credential).then_some("token");
        }
        // A first server often keeps the file that the other nodes will get.
        let has_own_settings = settings.keys().next().is_some();
        let may_be_first_server =
            may_have_data_file("server/token") || (role != Some(Role::Agent) && has_own_settings);
        (!may_be_first_server).then_some("server")
    }

    fn list_stray_candidates(&self) -> Vec<String> {
        let name = self.join.distro.get_executable_name();
        let directory = format!("/etc/rancher/{name}");
        let mut paths = Vec::new();
        for subdirectory in [
            "",
            "/config.yaml.d",
            "/config.yml.d",
            "/config.d",
            "/conf.d",
        ] {
            let parent = format!("{directory}{subdirectory}");
            let names = self.root.list_directory(&parent).unwrap_or_default();
            paths.extend(names.iter().map(|name| format!("{parent}/{name}")));
        }
        let written_paths = self.join.effects.files.keys();
        let prefix = format!("{directory}/");
        paths.extend(
            written_paths
                .filter(|path| path.starts_with(&prefix))
                .cloned(),
        );
        paths.retain(|path| !self.join.config_files.contains(path) && !is_set_aside(path));
        paths.truncate(MAX_CANDIDATES);
        paths.push("/etc/rancher/config.yaml".to_owned());
        paths.push(format!("/etc/{name}/config.yaml"));
        paths.retain(|path| !self.may_script_install(path));
        paths
    }

    fn may_script_install(&self, path: &str) -> bool {
        self.join.effects.steps.iter().any(|step| {
            let mut arguments = step.arguments.iter();
            matches!(step.program.as_str(), "cp" | "install" | "ln" | "mv")
                && arguments.any(|argument| argument.ends_with(get_base_name(path)))
        })
    }

    /// A file that cannot be read is ignored, since the service would not read it either.
    fn sets_key(&self, path: &str, key: &str) -> bool {
        let text = match self.join.effects.files.get(path) {
            Some(text) => text.clone(),
            None => match self.root.read_config(path) {
                Ok(Some(file)) => file.text,
                _ => return false,
            },
        };
        let document = yaml::parse(&text).unwrap_or(Node::Null);
        document.get(key).and_then(Node::text).is_some()
    }
}

fn is_set_aside(path: &str) -> bool {
    let name = get_base_name(path).to_lowercase();
    let mut words = name.split(['.', '-', '_']);
    name.ends_with('~') || words.any(|word| INACTIVE_WORDS.contains(&word))
}
