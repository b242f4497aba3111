//! config.yaml: its keys and how its files merge.

pub mod flag_support;
pub mod keys;
pub mod settings;
