//! `prejoin compare`.

use std::path::PathBuf;

use super::print_in_format;
use crate::cli::args::PlainFormat;
use crate::compare;

pub fn run(paths: &[PathBuf], format: PlainFormat) -> anyhow::Result<u8> {
    let fleet = compare::compare_reports(&compare::read_reports(paths)?);
    print_in_format(format, &fleet, |style| fleet.render(style))?;
    Ok(fleet.exit_status())
}
