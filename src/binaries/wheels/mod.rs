//! Which wheels some GPUs need for PyTorch, and which files of an index go together.

mod choice;
mod file;
mod projects;
mod requirements;

pub use choice::{CACHED_PYTHONS, Candidate, IndexPage, SetRequest, choose};
pub use file::WheelFile;
pub use projects::{COMPANIONS, TORCH, served_by};
pub use requirements::Requirements;
