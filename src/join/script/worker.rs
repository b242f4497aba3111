//! Runs the shell parser on a thread of its own, which contains its deep recursion, its panics and its backtracking.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::recognize::{Script, ScriptError};
use crate::rootfs::RootFs;
use crate::{shell, timing};

/// The node's files. An access has its own timeout, and does not count against the parser's.
pub(super) struct Disk {
    root: RootFs,
    is_busy: AtomicBool,
}

impl Disk {
    pub fn access<T>(&self, operation: impl FnOnce(&RootFs) -> T) -> T {
        self.is_busy.store(true, Ordering::Relaxed);
        let result = operation(&self.root);
        self.is_busy.store(false, Ordering::Relaxed);
        result
    }
}

pub(super) fn run_with_timeout(
    root: &RootFs,
    read: impl FnOnce(&Disk) -> Result<Script, ScriptError> + Send + 'static,
) -> Result<Script, ScriptError> {
    let disk = Arc::new(Disk {
        root: root.clone(),
        is_busy: AtomicBool::new(false),
    });
    let (sender, receiver) = mpsc::channel();
    let worker_disk = Arc::clone(&disk);
    std::thread::Builder::new()
        .stack_size(shell::STACK_BYTES)
        .spawn(move || sender.send(read(&worker_disk)).ok())
        .map_err(ScriptError::Thread)?;
    let mut parse_time = Duration::ZERO;
    while parse_time < timing::SCRIPT_PARSE_TIMEOUT {
        match receiver.recv_timeout(timing::INTERRUPT_POLL_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => return Err(ScriptError::ParserPanic),
            Err(RecvTimeoutError::Timeout) if disk.is_busy.load(Ordering::Relaxed) => {}
            Err(RecvTimeoutError::Timeout) => parse_time += timing::INTERRUPT_POLL_INTERVAL,
        }
    }
    Err(ScriptError::TooComplex)
}
