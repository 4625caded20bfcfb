//! What became of builds: their logs, the causes of failures, their sizes, and earlier runs.

pub mod explain;
pub mod history;
pub mod log;
pub mod pending;
pub mod report;
pub mod signatures;
pub mod sizes;
pub mod watch;
