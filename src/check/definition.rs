//! What defines a built-in check.

use super::Context;
use super::output::CheckResult;
use crate::facts::request::FactRequest;
use crate::join::{Join, JoinKind};
use crate::util::fact::{Fact, not_applicable};

pub struct Check {
    pub id: &'static str,
    pub scope: Scope,
    /// The only facts that `evaluate` can read.
    pub list_required_facts: fn(&Join) -> Vec<FactRequest>,
    pub evaluate: fn(&Context) -> CheckResult,
    /// The schema of its enum of finding codes, which a test compares with the catalog.
    #[cfg(test)]
    pub build_code_schema: fn() -> schemars::Schema,
}

/// `check!("host.name", Scope::Node, Code, list_required_facts, evaluate)`.
macro_rules! check {
    ($id:literal, $scope:expr, $code:ty, $list_required_facts:expr, $evaluate:expr) => {
        Check {
            id: $id,
            scope: $scope,
            list_required_facts: $list_required_facts,
            evaluate: $evaluate,
            #[cfg(test)]
            build_code_schema: || schemars::schema_for!($code),
        }
    };
}
pub(super) use check;

/// What a check applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Join,
    /// The host, which an import command does not change.
    Node,
    /// The host, as RKE2 or K3s requires it.
    Distro,
}

impl Check {
    pub fn require_applicable(&self, join: &Join) -> Fact<()> {
        match (self.scope, join.kind) {
            (Scope::Node | Scope::Distro, JoinKind::Import) => {
                not_applicable("an import command runs on a workstation")
            }
            (Scope::Distro, JoinKind::DockerAgent) => {
                not_applicable("it applies to RKE2 and K3s, and this node joins an RKE1 cluster")
            }
            _ => Ok(()),
        }
    }
}
