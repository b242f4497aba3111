//! Plain data that probes write and checks read.

#[cfg(test)]
pub mod builder;
pub mod cluster;
pub mod dns;
pub mod download;
pub mod host;
pub mod mtu;
pub mod process;
pub mod rancher;
pub mod registry;
pub mod request;
pub mod sample;
pub mod server;
pub mod supervisor;

use self::cluster::KubernetesCluster;
use self::dns::NameLookups;
use self::download::{Artifact, Download};
use self::host::Machine;
use self::mtu::PathMtu;
use self::registry::{Pulls, RegistriesFile};
use self::request::Observations;
use self::server::Server;
use crate::model::cluster::version::Version;
use crate::util::fact::{Fact, Unavailable};

/// Everything that was observed.
#[derive(Debug)]
pub struct Facts {
    pub machine: Machine,
    /// This node's time, in Unix seconds.
    pub time: i64,
    pub host: Observations,
    /// The server's names that this node resolves itself.
    pub names: Fact<Vec<NameLookups>>,
    pub server: Fact<Server>,
    pub kubernetes: Fact<KubernetesCluster>,
    pub registries_file: Fact<RegistriesFile>,
    pub pulls: Fact<Pulls>,
    pub downloads: Fact<Vec<Download>>,
    pub artifacts: Fact<Vec<Artifact>>,
    pub path_mtus: Fact<Vec<PathMtu>>,
    /// The version that the install channel resolves to.
    pub channel_version: Option<Version>,
}

impl Facts {
    /// Before anything but the machine has been observed.
    pub fn new(machine: Machine, time: i64) -> Self {
        Self {
            machine,
            time,
            host: Observations::default(),
            names: Err(Unavailable::Interrupted),
            server: Err(Unavailable::Interrupted),
            kubernetes: Err(Unavailable::Interrupted),
            registries_file: Err(Unavailable::Interrupted),
            pulls: Err(Unavailable::Interrupted),
            downloads: Err(Unavailable::Interrupted),
            artifacts: Err(Unavailable::Interrupted),
            path_mtus: Err(Unavailable::Interrupted),
            channel_version: None,
        }
    }
}
