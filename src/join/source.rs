//! Where a join command comes from.

use super::Role;
use super::script::ScriptText;
use super::script::exec::ExecCommand;
use super::script::recognize::{Script, ScriptError, read_script};
use crate::model::linux::env_file::Env;
use crate::rootfs::RootFs;

/// It holds secrets, and so has no `Debug`.
#[derive(Clone)]
pub enum JoinSource {
    Script(ScriptText),
    Exec(ExecCommand),
}

impl JoinSource {
    /// For the report's first line.
    pub fn name(&self) -> &str {
        match self {
            Self::Script(script) => &script.name,
            Self::Exec(_) => "the command",
        }
    }

    /// `role` is the one that the user gave, which selects among a script's joins.
    pub fn read(
        &self,
        environment: &Env,
        role: Option<Role>,
        root: &RootFs,
    ) -> Result<Script, ScriptError> {
        match self {
            Self::Script(script) => read_script(script, environment, role, root),
            Self::Exec(command) => command.read(environment, role, root),
        }
    }
}
