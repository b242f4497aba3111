//! registries.yaml, and the endpoints that each client pulls from.

pub mod archive;
pub mod config;
pub mod endpoint;
pub mod rewrite;
pub mod userinfo;
