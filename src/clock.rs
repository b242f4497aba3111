//! The system clock.

use std::time::SystemTime;

use crate::model::clock::to_unix_seconds;

pub fn now() -> i64 {
    to_unix_seconds(SystemTime::now()) as i64
}
