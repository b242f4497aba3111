//! Fakes of the servers that cannot be installed, shared by the tests, the demo and the benchmark.

#![allow(dead_code, reason = "each user needs a different part")]

pub mod archive;
pub mod fakes;
pub mod output;
pub mod pki;
pub mod server;
