//! Limits that keep any input from running long or using up memory.

use super::{Machine, Outcome, Unknown};

const MAX_STEPS: usize = 10_000_000;
const MAX_DEPTH: usize = 10_000;
const MAX_VALUE_MIB: usize = 32;
const MAX_MEMORY_MIB: usize = 400;
/// Only what is used of it costs anything. Chunks double, so four stay within the limit.
pub const FIRST_CHUNK_BYTES: usize = 24 << 20;
/// Enough for `MAX_DEPTH` in a debug build.
pub const STACK_BYTES: usize = 128 << 20;

impl<'a> Machine<'a> {
    pub(super) fn spend(&self, steps: usize) -> Outcome<'a, ()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MAX_STEPS {
            return Err(self.exhausted(format_args!(
                "evaluation takes more than the limit of {MAX_STEPS} steps"
            )));
        }
        if self.arena.allocated_bytes() > MAX_MEMORY_MIB << 20 {
            return Err(self.exhausted(format_args!(
                "evaluation needs more than the limit of {MAX_MEMORY_MIB} MiB"
            )));
        }
        Ok(())
    }

    /// Call before making a value of `count` items of type `T`.
    pub(super) fn reserve<T>(&self, count: usize) -> Outcome<'a, ()> {
        let bytes = count.saturating_mul(size_of::<T>());
        if bytes > MAX_VALUE_MIB << 20 {
            return Err(self.past_limit(format_args!(
                "a value is larger than the limit of {MAX_VALUE_MIB} MiB"
            )));
        }
        self.spend(1 + bytes / 64)
    }

    /// Runs `work` one level deeper. Every recursion over values goes through here.
    pub fn nested<T>(&self, work: impl FnOnce() -> Outcome<'a, T>) -> Outcome<'a, T> {
        self.spend(1)?;
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            return Err(self.past_limit(format_args!(
                "evaluation nests deeper than the limit of {MAX_DEPTH} levels; is a call endless?"
            )));
        }
        self.depth.set(depth + 1);
        let outcome = work();
        self.depth.set(depth);
        outcome
    }

    fn past_limit(&self, reason: std::fmt::Arguments<'_>) -> &'a Unknown<'a> {
        self.arena.alloc(Unknown {
            is_past_limit: true,
            ..*self.error(reason)
        })
    }

    /// A spent budget fails everything after it, so only the first place is worth reporting.
    fn exhausted(&self, reason: std::fmt::Arguments<'_>) -> &'a Unknown<'a> {
        self.exhausted.get_or_init(|| self.past_limit(reason))
    }
}
