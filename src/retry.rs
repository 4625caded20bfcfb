//! The one policy for trying again, which HTTP and git share.

use std::time::Duration;

use anyhow::Result;

const ATTEMPTS: u32 = 3;
pub const FIRST_PAUSE: Duration = Duration::from_millis(400);

/// A failed attempt.
pub enum Failure {
    /// With the pause that the server asked for.
    Transient(anyhow::Error, Option<Duration>),
    Permanent(anyhow::Error),
}

impl Failure {
    pub fn transient(error: impl Into<anyhow::Error>) -> Self {
        Self::Transient(error.into(), None)
    }

    pub fn into_error(self) -> anyhow::Error {
        let (Self::Transient(error, _) | Self::Permanent(error)) = self;
        error
    }
}

/// Whether a request that got this HTTP status may get a better answer soon.
pub fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..=599)
}

/// Repeats `attempt` until it has failed three times in a row without `reached` passing its highest value.
pub fn retry<T>(
    reached: &dyn Fn() -> u64,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T> {
    let (mut furthest, mut failures) = (reached(), 0);
    loop {
        let (error, pause) = match attempt() {
            Ok(value) => return Ok(value),
            Err(Failure::Permanent(error)) => return Err(error),
            Err(Failure::Transient(error, pause)) => (error, pause),
        };
        let now = reached();
        failures = if now > furthest { 0 } else { failures + 1 };
        furthest = furthest.max(now);
        if failures == ATTEMPTS {
            return Err(error.context(format!("{ATTEMPTS} attempts failed")));
        }
        std::thread::sleep(pause.unwrap_or(FIRST_PAUSE * failures));
    }
}
