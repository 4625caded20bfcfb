//! Pinning AMD's binaries.

pub mod pytorch;
mod query;
pub mod release;
mod report;
pub mod sdk;
pub mod tarballs;

pub use query::DownloadSite;
mod wheel_set;

pub use wheel_set::WheelChoice;
