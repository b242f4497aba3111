//! `prejoin exec`: checks the join that a command would make, and becomes the command if it is ready.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{anyhow, ensure};
use rustix::fs::{MemfdFlags, memfd_create};

use super::check::{run_checks, write_report};
use crate::cli::args::ExecArgs;
use crate::cli::output::Console;
use crate::cli::{EXIT_INCOMPLETE, EXIT_SUCCESS, input, output, print_error};
use crate::interrupt;
use crate::join::script::ScriptText;
use crate::join::script::exec::{ExecCommand, ScriptLocation};
use crate::join::source::JoinSource;
use crate::rootfs::{MAX_CONFIG_BYTES, RootFs, read_at_most};
use crate::util::io_error::{format_io_error, format_read_error};
use crate::util::sanitize::excerpt;

/// As a shell reports them.
const EXIT_NOT_EXECUTABLE: u8 = 126;
const EXIT_NOT_FOUND: u8 = 127;

pub fn run(args: &ExecArgs) -> anyhow::Result<u8> {
    let arguments = args
        .command
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned());
    let mut command = ExecCommand {
        arguments: arguments.collect(),
        script: None,
    };
    let mut standard_input = None;
    match command.locate_script() {
        Some(ScriptLocation::StandardInput) => {
            let bytes = standard_input.insert(read_standard_input()?);
            command.script = Some(ScriptText::from_file("standard input".to_owned(), bytes));
        }
        Some(ScriptLocation::File(path)) => {
            let bytes = input::read_script_file(&path, args.common.timeout)?;
            command.script = bytes.map(|bytes| ScriptText::from_file(path, &bytes));
        }
        None => {}
    }
    let mut input = input::read_cluster_input(&args.cluster, &args.common)?;
    input.command = Some(JoinSource::Exec(command));
    let report = run_checks(input, RootFs::default(), &args.probing, &args.common)?;
    write_report(&report, &args.common.output, Console::Stderr)?;
    if report.exit_status() != EXIT_SUCCESS {
        output::print_notice("the command was not started");
        return Ok(report.exit_status());
    }
    replace_process(&args.command, standard_input.as_deref())
}

/// With no timeout, like the shell: the download may be slow.
fn read_standard_input() -> anyhow::Result<Vec<u8>> {
    ensure!(
        !io::stdin().is_terminal(),
        "the command is a shell that reads standard input; pipe the installer into prejoin exec"
    );
    read_at_most(io::stdin(), MAX_CONFIG_BYTES)
        .map_err(|error| anyhow!(format_read_error("standard input", &error)))
}

/// Returns only if the command does not start.
fn replace_process(arguments: &[OsString], standard_input: Option<&[u8]>) -> anyhow::Result<u8> {
    let (executable, arguments) = arguments.split_first().expect("clap requires a command");
    let mut command = Command::new(executable);
    // The installers copy parts of their environment into files.
    command
        .args(arguments)
        .env_remove(input::API_TOKEN_VARIABLE);
    if let Some(bytes) = standard_input {
        let mut file = File::from(memfd_create("installer", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        file.rewind()?;
        command.stdin(file);
    }
    // In this order, no signal is lost.
    interrupt::restore_dispositions();
    if interrupt::is_interrupted() {
        return Ok(EXIT_INCOMPLETE);
    }
    let error = command.exec();
    print_error(&format!(
        "cannot run {}: {}",
        excerpt(&executable.to_string_lossy()),
        format_io_error(&error)
    ));
    Ok(if error.kind() == io::ErrorKind::NotFound {
        EXIT_NOT_FOUND
    } else {
        EXIT_NOT_EXECUTABLE
    })
}
