//! Reusable threads for calls that may never return. A blocked thread is abandoned, and does not delay the exit.

use std::cell::RefCell;
use std::sync::mpsc::{self, Sender};

use tokio::sync::oneshot;

type Task = Box<dyn FnOnce() + Send>;

thread_local! {
/// For each thread, since a worker has the mount namespace of the thread that created it.
static IDLE_WORKERS: RefCell<Vec<Worker>> = const { RefCell::new(Vec::new()) };
}

/// Dropping it ends the thread once its current task returns.
pub(super) struct Worker(Option<Sender<Task>>);

impl Worker {
    pub fn acquire() -> Self {
        let idle = IDLE_WORKERS.with_borrow_mut(Vec::pop);
        idle.unwrap_or_else(Self::spawn)
    }

    fn spawn() -> Self {
        let (sender, tasks) = mpsc::channel::<Task>();
        let thread = std::thread::Builder::new().spawn(move || {
            for task in tasks {
                task();
            }
        });
        Self(thread.ok().map(|_| sender))
    }

    /// Where no thread could be created, as at the limit of processes, `task` runs on the caller's.
    pub fn submit(&self, task: impl FnOnce() + Send + 'static) {
        match &self.0 {
            Some(sender) => drop(sender.send(Box::new(task))),
            None => task(),
        }
    }

    /// Only for a worker whose task has returned.
    pub fn release(self) {
        if self.0.is_some() {
            IDLE_WORKERS.with_borrow_mut(|workers| workers.push(self));
        }
    }
}

/// Runs `task` off the runtime's thread. `None` when it panicked. Unlike `spawn_blocking`, a task that never returns
/// does not keep the runtime from shutting down.
pub async fn offload<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let worker = Worker::acquire();
    let (sender, receiver) = oneshot::channel();
    worker.submit(move || drop(sender.send(task())));
    let output = receiver.await.ok()?;
    worker.release();
    Some(output)
}
