//! The result of running a subprocess.

use std::time::Duration;

use crate::util::fact::UndecidedCause;
use crate::util::format::format_duration;
use crate::util::sanitize::excerpt;

#[derive(Clone, Debug)]
pub struct ProcessOutput {
    /// `None` when a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// Whether standard error says that the subprocess lacked a privilege.
    pub fn reports_denial(&self) -> bool {
        // The texts of strerror and D-Bus, under the `LC_ALL=C` that every subprocess gets.
        const MESSAGES: [&str; 3] = ["permission denied", "not permitted", "access denied"];
        let stderr = self.stderr.to_lowercase();
        MESSAGES.iter().any(|message| stderr.contains(message))
    }

    /// The exit status and the first line of output.
    pub fn format_failure(&self) -> String {
        let first_line = self
            .stderr
            .lines()
            .chain(self.stdout.lines())
            .find(|line| !line.trim().is_empty())
            .map_or_default(|line| format!(": {}", excerpt(line)));
        match self.status {
            Some(status) => format!("exit status {status}{first_line}"),
            None => format!("killed by a signal{first_line}"),
        }
    }
}

/// Each message follows the name of the executable.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProcessError {
    #[error("could not be run: {0}")]
    NotStarted(String),
    /// Only for a user other than root. What root may not run is `NotStarted`.
    #[error("may not be run by this user (run as root)")]
    PermissionDenied,
    #[error("did not finish in {}", format_duration(*.0))]
    TimedOut(Duration),
    #[error("printed more than {} MB", .0 >> 20)]
    TooMuchOutput(u64),
}

impl ProcessError {
    pub fn is_permission_denied(&self) -> bool {
        *self == Self::PermissionDenied
    }

    /// The cause for a fact that this error leaves undecided.
    pub fn get_cause(&self) -> UndecidedCause {
        match self {
            Self::PermissionDenied => UndecidedCause::NeedsRoot,
            Self::TimedOut(_) => UndecidedCause::Transient,
            Self::NotStarted(_) | Self::TooMuchOutput(_) => UndecidedCause::Inconclusive,
        }
    }
}
