//! Whether SIGINT or SIGTERM has arrived. It is a flag, since a thread that blocks cannot await a signal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use libc::{SIG_DFL, SIGINT, SIGTERM, c_int, sighandler_t};

const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// For each of [`SIGNALS`]: the default action, or to ignore it.
static INHERITED_DISPOSITIONS: OnceLock<[sighandler_t; 2]> = OnceLock::new();

pub fn install_handlers() -> std::io::Result<()> {
    INHERITED_DISPOSITIONS
        .get_or_init(|| SIGNALS.map(|signal| replace_disposition(signal, SIG_DFL)));
    for signal in SIGNALS {
        signal_hook::flag::register(signal, IS_INTERRUPTED.clone())?;
    }
    Ok(())
}

/// For the command that `prejoin exec` becomes, which must treat signals as its parent arranged.
pub fn restore_dispositions() {
    for (signal, disposition) in SIGNALS
        .iter()
        .zip(INHERITED_DISPOSITIONS.get().into_iter().flatten())
    {
        replace_disposition(*signal, *disposition);
    }
}

/// Returns the previous one.
#[expect(
    unsafe_code,
    reason = "signal-hook cannot read a disposition, or ignore a signal"
)]
fn replace_disposition(signal: c_int, disposition: sighandler_t) -> sighandler_t {
    // SAFETY: a process starts with only SIG_DFL and SIG_IGN, so no handler function is installed here.
    unsafe { libc::signal(signal, disposition) }
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}
