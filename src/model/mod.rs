//! The rules of the real clients, as pure functions. Probes and checks both use them.

pub mod clock;
pub mod cluster;
pub mod dns;
pub mod firewall;
pub mod http;
pub mod linux;
pub mod proxy;
pub mod registry;
pub mod tls;
