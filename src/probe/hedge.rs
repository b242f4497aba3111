//! Overlaps an attempt with its fallback, so that a dead network costs one timeout and not two.

use std::future::pending;
use std::pin::pin;

use futures_util::future::maybe_done;
use tokio::time::sleep;

use crate::timing::FALLBACK_DELAY;

/// Runs `primary`, and starts `fallback` beside it after [`FALLBACK_DELAY`].
///
/// If `needs_fallback` is true for the output of `primary`, `fallback` runs to completion and its output is returned
/// too. Otherwise it is canceled, or never started.
pub async fn hedge<P, F>(
    primary: impl Future<Output = P>,
    fallback: impl Future<Output = F>,
    needs_fallback: impl FnOnce(&P) -> bool,
) -> (P, Option<F>) {
    let mut fallback = pin!(maybe_done(fallback));
    let delayed_fallback = async {
        sleep(FALLBACK_DELAY).await;
        fallback.as_mut().await;
        pending().await
    };
    let output = tokio::select! {
        biased;
        output = primary => output,
        never = delayed_fallback => never,
    };
    if !needs_fallback(&output) {
        return (output, None);
    }
    fallback.as_mut().await;
    (output, fallback.take_output())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::Instant;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(10);

    #[tokio::test(start_paused = true)]
    async fn fast_success_never_starts_the_fallback() {
        let fallback = async { panic!("the fallback was started") };
        let (_, output): ((), Option<()>) =
            hedge(sleep(FALLBACK_DELAY / 2), fallback, |()| false).await;
        assert_eq!(output, None);
    }

    #[tokio::test(start_paused = true)]
    async fn fast_failure_starts_the_fallback_at_once() {
        let start = Instant::now();
        let (_, elapsed) = hedge(async {}, async { start.elapsed() }, |()| true).await;
        assert_eq!(elapsed, Some(Duration::ZERO));
    }

    #[tokio::test(start_paused = true)]
    async fn two_timeouts_overlap() {
        let start = Instant::now();
        hedge(sleep(TIMEOUT), async { sleep(TIMEOUT).await }, |()| true).await;
        assert_eq!(start.elapsed(), TIMEOUT + FALLBACK_DELAY);
    }

    #[tokio::test(start_paused = true)]
    async fn slow_success_cancels_the_fallback() {
        let start = Instant::now();
        let (_, output) = hedge(sleep(TIMEOUT), pending::<()>(), |()| false).await;
        assert_eq!((output, start.elapsed()), (None, TIMEOUT));
    }
}
