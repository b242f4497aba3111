//! Image pulls: `config` and `plan` decide what to pull, `pull` tries each endpoint, and `client` speaks the protocol.

mod archive;
mod auth;
mod client;
pub mod config;
mod local;
mod manifest;
mod plan;
pub mod pull;
mod tls_files;
mod userinfo;
