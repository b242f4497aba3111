//! Withholds a fact that was derived from a file that timed out.
//!
//! Methods such as `exists` take such a file for absent, and a check must not fail on that.

use std::cell::RefCell;
use std::pin::pin;

use crate::util::fact::{Fact, Unavailable};

thread_local! {
    static FIRST_TIMEOUT: RefCell<Option<Unavailable>> = const { RefCell::new(None) };
}

pub(super) fn report_timeout(timeout: Unavailable) {
    FIRST_TIMEOUT.with_borrow_mut(|first| {
        first.get_or_insert(timeout);
    });
}

/// Returns the output of `operation`, and the first timeout among its file accesses.
pub(super) fn capture_timeout<T>(operation: impl FnOnce() -> T) -> (T, Option<Unavailable>) {
    let outer_timeout = FIRST_TIMEOUT.take();
    let output = operation();
    (output, FIRST_TIMEOUT.replace(outer_timeout))
}

/// The fact that `probe` returns, unless one of its file accesses timed out.
pub fn require_no_timeout<T>(probe: impl FnOnce() -> Fact<T>) -> Fact<T> {
    let (fact, timeout) = capture_timeout(probe);
    timeout.map_or(fact, Err)
}

/// As [`require_no_timeout`]. The accesses of concurrent futures do not count.
pub async fn require_no_timeout_async<T>(probe: impl Future<Output = Fact<T>>) -> Fact<T> {
    let mut probe = pin!(probe);
    let mut first_timeout = None;
    let fact = std::future::poll_fn(|context| {
        let (poll, timeout) = capture_timeout(|| probe.as_mut().poll(context));
        first_timeout = first_timeout.take().or(timeout);
        poll
    })
    .await;
    first_timeout.map_or(fact, Err)
}
