//! Threads with stacks that are deep enough for the recursive readers.

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Enough for the deepest input that the Nix and MessagePack readers let through.
pub const READER_STACK_BYTES: usize = 32 << 20;
/// Reading gains little from more, and each one reserves a stack.
const MAX_WORKERS: usize = 4;

pub fn reader_count() -> usize {
    std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_WORKERS)
}

pub fn reader_pool() -> anyhow::Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new()
        .num_threads(reader_count())
        .stack_size(READER_STACK_BYTES)
        .build()?)
}

/// Runs recursive `work` on a thread whose stack does not depend on the caller's.
pub fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> anyhow::Result<T> {
    std::thread::scope(|threads| {
        let thread = std::thread::Builder::new()
            .stack_size(bytes)
            .spawn_scoped(threads, work)?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
