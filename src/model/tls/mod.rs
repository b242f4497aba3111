//! Certificates, and how each real client verifies them.

pub mod certificate;
pub mod rancher;
#[cfg(test)]
pub mod testing;
pub mod trust;
