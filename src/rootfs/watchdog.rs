//! Bounds the time of file accesses, and remembers which mounts do not respond.
//!
//! A job runs on a worker thread, and announces each mount that it is about to access. When it stays there for the
//! timeout, the caller marks the mount as dead, abandons the worker and runs the job again on another. This time the
//! access fails at once, so a dead mount costs one timeout however many paths are on it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::mounts::{MountTable, wait_for_response};
use super::worker::Worker;
use crate::interrupt::is_interrupted;
use crate::model::linux::files::UnreadableFile;
use crate::timing::{FALLBACK_DELAY, INTERRUPT_POLL_INTERVAL, SHUTDOWN_GRACE_PERIOD};
use crate::util::fact::UndecidedCause;

/// Each costs a thread and a process.
const MAX_SPECULATIVE_PROBES: usize = 16;

#[derive(Clone, Debug, thiserror::Error)]
#[error("the file system at {} does not respond", mount_point.display())]
pub struct DeadMount {
    pub mount_point: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum MountHealth {
    ProbedSince(Instant),
    Responsive,
    Dead,
}

pub(super) struct Watchdog {
    pub timeout: Duration,
    pub mounts: LazyLock<MountTable>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    health: HashMap<PathBuf, MountHealth>,
    /// The paths that timed out, by mount point.
    timeouts: indexmap::IndexMap<PathBuf, IndexSet<String>>,
    runtime_stall: Duration,
}

/// The access that a job is making, if any.
#[derive(Default)]
pub(super) struct JobProgress(Mutex<Option<Access>>);

#[derive(Clone)]
struct Access {
    mount_point: PathBuf,
    started: Instant,
}

impl JobProgress {
    fn lock(&self) -> MutexGuard<'_, Option<Access>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn finish_access(&self) {
        *self.lock() = None;
    }
}

impl Watchdog {
    pub fn new(timeout: Duration) -> Arc<Self> {
        Arc::new(Self {
            timeout,
            mounts: LazyLock::new(MountTable::read),
            state: Mutex::default(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// Runs `job` until one attempt returns. Each further attempt has one more dead mount, so their number is finite.
    pub fn supervise<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl Fn(Arc<JobProgress>) -> T + Send + Sync + 'static,
    ) -> T {
        let started = Instant::now();
        let job = Arc::new(job);
        loop {
            let (job, progress) = (job.clone(), Arc::<JobProgress>::default());
            let shared_progress = progress.clone();
            let (sender, receiver) = mpsc::channel();
            let worker = Worker::acquire();
            worker.submit(move || drop(sender.send(job(shared_progress))));
            if let Some(output) = self.wait_for_output(&receiver, &progress) {
                worker.release();
                self.record_wait(started.elapsed());
                return output;
            }
        }
    }

    /// `None` when the job is blocked on a mount, which is then marked as dead.
    fn wait_for_output<T>(
        self: &Arc<Self>,
        receiver: &Receiver<T>,
        progress: &JobProgress,
    ) -> Option<T> {
        loop {
            match receiver.recv_timeout(INTERRUPT_POLL_INTERVAL) {
                Ok(output) => return Some(output),
                Err(RecvTimeoutError::Disconnected) => panic!("a file access panicked"),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let Some(access) = progress.lock().clone() else {
                continue;
            };
            if self.has_expired(&access) {
                self.lock()
                    .health
                    .insert(access.mount_point, MountHealth::Dead);
                return None;
            }
            if access.started.elapsed() >= FALLBACK_DELAY {
                self.probe_remote_mounts();
            }
        }
    }

    fn has_expired(&self, access: &Access) -> bool {
        // An interrupted run still reads the healthy mounts, and writes its report.
        let timeout = if is_interrupted() {
            self.timeout.min(SHUTDOWN_GRACE_PERIOD)
        } else {
            self.timeout
        };
        match self.lock().health.get(&access.mount_point) {
            Some(MountHealth::Dead) => true,
            Some(MountHealth::ProbedSince(start)) => start.elapsed() >= timeout,
            Some(MountHealth::Responsive) | None => access.started.elapsed() >= timeout,
        }
    }

    /// Mounts of one server fail together. Probing all of them once an access is slow makes their timeouts overlap.
    fn probe_remote_mounts(self: &Arc<Self>) {
        let mut state = self.lock();
        let mut remote: Vec<_> = self.mounts.list_remote().collect();
        // The deep ones are the volumes of pods, which no check reads.
        remote.sort_by_key(|mount_point| mount_point.components().count());
        for mount_point in remote.into_iter().take(MAX_SPECULATIVE_PROBES) {
            if state.health.contains_key(mount_point) {
                continue;
            }
            let (watchdog, path) = (self.clone(), mount_point.clone());
            let probe = move || watchdog.probe_mount(&path, &path);
            if std::thread::Builder::new().spawn(probe).is_ok() {
                let health = MountHealth::ProbedSince(Instant::now());
                state.health.insert(mount_point.clone(), health);
            }
        }
    }

    fn probe_mount(&self, mount_point: &Path, path: &Path) {
        wait_for_response(&[mount_point, path]);
        if let Some(health @ MountHealth::ProbedSince(_)) = self.lock().health.get_mut(mount_point)
        {
            *health = MountHealth::Responsive;
        }
    }

    /// A job calls this before each system call on `prefix`, an absolute path without links, on its way to `path`.
    pub fn begin_access(
        &self,
        progress: &JobProgress,
        prefix: &Path,
        path: &Path,
    ) -> Result<(), DeadMount> {
        let mount_point = self.mounts.infer_mount_point(prefix).to_owned();
        let health = self.lock().health.get(&mount_point).copied();
        if health == Some(MountHealth::Dead) {
            return Err(DeadMount { mount_point });
        }
        let started = Instant::now();
        *progress.lock() = Some(Access {
            mount_point: mount_point.clone(),
            started,
        });
        if health != Some(MountHealth::Responsive) && self.mounts.is_remote(&mount_point) {
            self.lock()
                .health
                .entry(mount_point.clone())
                .or_insert(MountHealth::ProbedSince(started));
            self.probe_mount(&mount_point, path);
            // An abandoned job must not go on when the mount recovers.
            if self.lock().health.get(&mount_point) == Some(&MountHealth::Dead) {
                return Err(DeadMount { mount_point });
            }
        }
        Ok(())
    }

    fn record_wait(&self, duration: Duration) {
        if duration >= FALLBACK_DELAY && tokio::runtime::Handle::try_current().is_ok() {
            self.lock().runtime_stall += duration;
        }
    }

    pub fn get_runtime_stall(&self) -> Duration {
        self.lock().runtime_stall
    }

    pub fn record_timeout(&self, path: &str, mount: &DeadMount) {
        let mut state = self.lock();
        let paths = state.timeouts.entry(mount.mount_point.clone()).or_default();
        paths.insert(path.to_owned());
    }

    /// The paths on one mount share a reason, so that a report shows it once.
    pub fn list_timeouts(&self) -> Vec<UnreadableFile> {
        let mut files = Vec::new();
        for (mount_point, paths) in &self.lock().timeouts {
            let mount = DeadMount {
                mount_point: mount_point.clone(),
            };
            let first_path = paths.first().map_or_default(String::as_str);
            let reason = match paths.len() - 1 {
                0 => format!("cannot read {first_path}: {mount}"),
                count => format!("cannot read {first_path} and {count} more: {mount}"),
            };
            files.extend(paths.iter().map(|path| UnreadableFile {
                path: path.clone(),
                cause: UndecidedCause::FileTimeout,
                reason: reason.clone(),
            }));
        }
        files
    }
}
