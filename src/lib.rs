//! prejoin predicts whether a node will join a Rancher, RKE2 or K3s cluster.
//!
//! Flow runs one way: [`join`] to [`probe`] to [`check`] to [`report`]. docs/architecture.md has the map.

pub mod catalog;
pub mod check;
pub mod cli;
pub mod clock;
pub mod compare;
pub mod facts;
pub mod finding;
pub mod interrupt;
pub mod join;
pub mod mesh;
pub mod model;
pub mod net;
pub mod probe;
pub mod report;
pub mod rootfs;
pub mod runner;
pub mod shell;
pub mod site;
pub mod timing;
pub mod triage;
pub mod util;

#[cfg(test)]
mod schemas;
