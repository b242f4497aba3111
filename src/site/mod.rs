//! Checks that a site adds in YAML files, with no rebuild.

mod command_output;
mod condition;
mod evaluate;
mod format;
mod load;
mod validation;

pub use self::format::SiteCheck;
pub use self::load::{LoadError, LoadedChecks, ParseError, load_checks, parse_check};
