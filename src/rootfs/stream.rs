//! Reads a file of any size. The timeout applies to each read, and not to the whole file.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::{RootFs, classify_io_error, offload};
use crate::util::fact::Fact;

static TOTAL_BYTE_COUNT: AtomicU64 = AtomicU64::new(0);

/// The bytes that all streams have read since the last call, for a display of progress.
pub fn take_streamed_byte_count() -> u64 {
    TOTAL_BYTE_COUNT.swap(0, Ordering::Relaxed)
}

#[derive(Default)]
struct StreamState {
    byte_count: AtomicU64,
    is_canceled: AtomicBool,
}

/// Stops the reading thread once nothing awaits its result.
struct CancelOnDrop(Arc<StreamState>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.is_canceled.store(true, Ordering::Relaxed);
    }
}

pub struct FileStream {
    file: File,
    state: Arc<StreamState>,
    /// Kept here, because a decoder reports it in the same way as corrupt data.
    read_error: Option<io::Error>,
}

impl Read for FileStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.state.is_canceled.load(Ordering::Relaxed) {
            return Err(io::Error::other("the read was canceled"));
        }
        match self.file.read(buffer) {
            Ok(count) => {
                self.state
                    .byte_count
                    .fetch_add(count as u64, Ordering::Relaxed);
                TOTAL_BYTE_COUNT.fetch_add(count as u64, Ordering::Relaxed);
                Ok(count)
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => Err(self.read_error.insert(error).kind().into()),
        }
    }
}

impl RootFs {
    /// Runs `consume` off the runtime's thread. If a read failed, its output is discarded and the fact is undecided.
    pub async fn stream_file<T: Send + 'static>(
        &self,
        path: &str,
        consume: impl FnOnce(&mut FileStream) -> T + Send + 'static,
    ) -> Fact<T> {
        let classify = |error: io::Error| classify_io_error(path, &error);
        let state = CancelOnDrop(Arc::default());
        let mut stream = FileStream {
            file: self.read_with(path, Ok).map_err(classify)?,
            state: state.0.clone(),
            read_error: None,
        };
        let mut task = pin!(offload(move || {
            let output = consume(&mut stream);
            stream.read_error.map_or(Ok(output), Err)
        }));
        let mut previous_count = 0;
        loop {
            if let Ok(result) = tokio::time::timeout(self.get_timeout(), &mut task).await {
                return result
                    .unwrap_or_else(|| Err(io::Error::other("the reader panicked")))
                    .map_err(classify);
            }
            let byte_count = state.0.byte_count.load(Ordering::Relaxed);
            if byte_count == previous_count {
                return Err(classify(ErrorKind::TimedOut.into()));
            }
            previous_count = byte_count;
        }
    }
}
