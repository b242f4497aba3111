//! Conclusions that several checks share, each drawn in one place.

pub mod cluster;
pub mod dns;
pub mod identity;
pub mod node;
pub mod registry;
pub mod server;
pub mod tls;
