//! Changing the disk safely, and hashing and unpacking what is on it.

mod archive;
mod digest;
mod journal;
mod lock;
pub mod nar;
mod paths;
mod temporary;
mod umask;
mod whole;

pub use archive::{Extractor, Strictness, any_file_in_tar, is_archive, wheel_metadata};
pub use digest::{Algorithm, git_blob_name, sri};
pub use journal::{Writer, unfinished_change};
pub use lock::lock_directory;
pub use paths::{entries_below, file_name_for, place_inside, remove_if_present};
pub use temporary::TemporaryDirectory;
pub use umask::keep_owner_permissions;
pub use whole::check_whole;
