//! Runs a subprocess with a timeout, bounded output and an environment that holds no secret.

use std::io::{self, ErrorKind, Read};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use crate::facts::process::{ProcessError, ProcessOutput};
use crate::model::linux::files::SERVICE_PATH;
use crate::rootfs::{RootFs, offload};
use crate::timing::PIPE_DRAIN_TIMEOUT;
use crate::util::io_error::format_io_error;
use crate::util::sanitize::sanitize;

pub const DEFAULT_MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// Kills the subprocess and its children when dropped, unless it has been reaped.
struct ProcessGroup {
    leader: Option<Pid>,
}

impl ProcessGroup {
    fn kill(&mut self) {
        if let Some(leader) = self.leader.take() {
            kill_process_group(leader, Signal::KILL).ok();
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

/// `executable` is an absolute path on the running machine.
pub async fn run_subprocess(
    root: &RootFs,
    executable: &str,
    arguments: &[&str],
    timeout: Duration,
    max_bytes: u64,
) -> Result<ProcessOutput, ProcessError> {
    require_responsive_executable(root, executable).map_err(convert_spawn_error)?;
    let mut command = Command::new(executable);
    command
        .args(arguments)
        .env_clear()
        .env("PATH", SERVICE_PATH.join(":"))
        .env("LC_ALL", "C")
        // A shell would block on a working directory that is on a dead mount.
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let run = async {
        let (child, group) = spawn_child(command).await.map_err(convert_spawn_error)?;
        collect_output(child, group, max_bytes).await
    };
    let result = tokio::time::timeout(timeout, run)
        .await
        .unwrap_or(Err(ProcessError::TimedOut(timeout)));
    match &result {
        Ok(output) => tracing::debug!("ran {}: status {:?}", sanitize(executable), output.status),
        Err(error) => tracing::debug!("ran {}: {error}", sanitize(executable)),
    }
    result
}

/// Accesses the executable and its interpreter, so that a dead mount is a file timeout and not a blocked `execve`.
/// Other errors are left to `execve`, since an executable need not be readable.
fn require_responsive_executable(root: &RootFs, executable: &str) -> io::Result<()> {
    const MAX_SHEBANG_BYTES: u64 = 256;
    let read_header = |path: &str| {
        let result = root.read_with(path, |file| {
            let mut header = Vec::new();
            file.take(MAX_SHEBANG_BYTES).read_to_end(&mut header)?;
            Ok(String::from_utf8_lossy_owned(header))
        });
        match result {
            Err(error) if error.kind() != ErrorKind::TimedOut => Ok(String::new()),
            result => result,
        }
    };
    if let Some(shebang) = read_header(executable)?.strip_prefix("#!")
        && let Some(interpreter) = shebang.split_whitespace().next()
    {
        read_header(interpreter)?;
    }
    Ok(())
}

/// Spawning waits for `execve`, which can still block, as on the dynamic loader.
async fn spawn_child(mut command: Command) -> io::Result<(Child, ProcessGroup)> {
    let runtime = tokio::runtime::Handle::current();
    let spawn = move || {
        let _context = runtime.enter();
        let child = command.spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok((child, ProcessGroup { leader }))
    };
    let result = offload(spawn).await;
    result.unwrap_or_else(|| Err(io::Error::other("the spawning thread panicked")))
}

fn convert_spawn_error(error: io::Error) -> ProcessError {
    if error.kind() == ErrorKind::PermissionDenied && !geteuid().is_root() {
        ProcessError::PermissionDenied
    } else {
        ProcessError::NotStarted(format_io_error(&error))
    }
}

async fn collect_output(
    mut child: Child,
    mut group: ProcessGroup,
    max_bytes: u64,
) -> Result<ProcessOutput, ProcessError> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (stdout_pipe, stderr_pipe) = (child.stdout.take(), child.stderr.take());
    let drain_pipes = async {
        tokio::try_join!(
            drain_pipe(stdout_pipe, &mut stdout, max_bytes),
            drain_pipe(stderr_pipe, &mut stderr, max_bytes),
        )
    };
    // A child that the subprocess left behind may hold the pipes open forever.
    let wait_past_exit = async {
        child.wait().await.ok();
        tokio::time::sleep(PIPE_DRAIN_TIMEOUT).await;
    };
    tokio::select! {
        biased;
        result = drain_pipes => { result?; }
        () = wait_past_exit => group.kill(),
    }
    let status = child.wait().await.map_err(convert_spawn_error)?;
    group.leader = None;
    Ok(ProcessOutput {
        status: status.code(),
        stdout: String::from_utf8_lossy_owned(stdout),
        stderr: String::from_utf8_lossy_owned(stderr),
    })
}

async fn drain_pipe(
    pipe: Option<impl AsyncRead + Unpin>,
    bytes: &mut Vec<u8>,
    max_bytes: u64,
) -> Result<(), ProcessError> {
    if let Some(pipe) = pipe {
        pipe.take(max_bytes + 1).read_to_end(bytes).await.ok();
    }
    if bytes.len() as u64 > max_bytes {
        return Err(ProcessError::TooMuchOutput(max_bytes));
    }
    Ok(())
}
