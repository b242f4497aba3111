//! Helpers that depend on no other module.

pub mod brackets;
pub mod collections;
pub mod digest;
pub mod fact;
pub mod format;
pub mod io_error;
pub mod redact;
pub mod sanitize;
pub mod secret;
pub mod url;
pub mod yaml;
