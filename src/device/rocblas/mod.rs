//! An installed rocBLAS: its Tensile directories, split and joined by target, and whether it has code for a GPU.

mod directories;
mod library_code;
mod verify;

pub use directories::{Written, join, split};
pub use verify::{Verification, verify};
