//! The imports that nearly every check uses.

pub use serde::Serialize;

pub(super) use super::definition::check;
pub use super::output::{CheckOutput, CheckResult, Finding, combine_results};
pub use super::{Check, Context, Scope};
pub use crate::facts::request::{FactRequest, build_requests};
pub use crate::finding::Severity;
pub use crate::join::{Join, JoinKind};
pub use crate::model::cluster::version::Distro;
pub use crate::util::collections::{group_by, unique, unique_by};
pub use crate::util::fact::{
    Fact, FactExt, JoinStep, Unavailable, UndecidedCause, blocked, inconclusive, not_applicable,
    undecided,
};
pub use crate::util::format::{format_duration, format_list, pluralize};
pub use crate::util::sanitize::excerpt;

pub fn require_server(_: &Join) -> Vec<FactRequest> {
    vec![FactRequest::Server]
}
