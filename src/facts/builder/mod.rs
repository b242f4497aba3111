//! Builds a join and its facts for unit tests. Whatever a test does not set is that of a healthy, empty node.

mod host;
mod server;

pub use self::host::{GB, build_disk};
pub use self::server::{SERVER_ADDRESS, SERVER_NAME, TestCa, build_exchange, build_target};
use super::Facts;
use super::host::Machine;
use super::request::{FactRequest, Observation};
use crate::join::script::effects::ScriptStep;
use crate::join::{Join, JoinKind};
use crate::model::cluster::version::Distro;
use crate::util::fact::{Fact, not_applicable};

/// 2026-01-01, in Unix seconds.
pub const NOW: i64 = 1_767_225_600;

pub struct FactsBuilder {
    pub join: Join,
    pub facts: Facts,
}

impl FactsBuilder {
    /// A direct join, for which no server has been probed.
    pub fn agent(distro: Distro) -> Self {
        let machine = Machine {
            hostname: "node-1".into(),
            kernel: "6.1.0".into(),
            arch: "x86_64".into(),
            is_root: true,
            is_live: true,
            ..Machine::default()
        };
        let facts = Facts {
            names: not_applicable("no server"),
            server: not_applicable("no server"),
            registries_file: not_applicable("no registries.yaml"),
            pulls: not_applicable("no pulls"),
            downloads: not_applicable("no downloads"),
            artifacts: Ok(Vec::new()),
            path_mtus: not_applicable("no server"),
            ..Facts::new(machine, NOW)
        };
        let join = Join {
            kind: JoinKind::Direct,
            distro,
            unit: distro.get_unit_name(false).into(),
            ..Join::default()
        };
        Self { join, facts }
    }

    pub fn server(distro: Distro) -> Self {
        Self::agent(distro).with_join(|join| {
            (join.etcd, join.control_plane) = (true, true);
            join.unit = distro.get_unit_name(true).into();
        })
    }

    pub fn with_join(mut self, edit: impl FnOnce(&mut Join)) -> Self {
        edit(&mut self.join);
        self
    }

    pub fn with_facts(mut self, edit: impl FnOnce(&mut Facts)) -> Self {
        edit(&mut self.facts);
        self
    }

    pub fn with_version(self, version: &str) -> Self {
        self.with_join(|join| join.version = Some(version.parse().unwrap()))
    }

    /// The text of config.yaml.
    pub fn with_config(self, yaml: &str) -> Self {
        self.with_join(|join| assert_eq!(join.settings.read_file("config.yaml", yaml), []))
    }

    /// A command that the script runs before the join.
    pub fn with_script_step(self, command: &str) -> Self {
        let mut arguments = shlex::split(command).unwrap();
        let program = arguments.remove(0);
        self.with_join(|join| join.effects.steps.push(ScriptStep { program, arguments }))
    }

    /// A file that the script writes before the join.
    pub fn with_script_file(mut self, path: &str, text: &str) -> Self {
        self.join.effects.files.insert(path.into(), text.into());
        self
    }

    pub fn with_observation(
        mut self,
        request: FactRequest,
        observation: Fact<Observation>,
    ) -> Self {
        self.facts.host.insert(request, observation);
        self
    }

    /// Adds the default observation for each request that the test has not answered.
    pub fn build(mut self, requests: &[FactRequest]) -> (Join, Facts) {
        for request in requests {
            if let Some(observation) = host::build_default_observation(request) {
                self.facts
                    .host
                    .entry(request.clone())
                    .or_insert(Ok(observation));
            }
        }
        (self.join, self.facts)
    }
}
