//! All input and output towards the node and the network. Probes observe and give no verdicts.

mod api_objects;
mod artifacts;
pub mod collector;
pub mod dns;
pub mod download;
mod hedge;
pub mod host;
mod kubernetes;
mod mtu;
pub mod rancher;
pub mod registry;
pub mod server;
pub mod supervisor;

use std::time::Duration;

pub use self::collector::collect_facts;

#[derive(Clone, Debug)]
pub struct Options {
    pub probes: usize,
    pub probe_for: Option<Duration>,
    pub timeout: Duration,
}
