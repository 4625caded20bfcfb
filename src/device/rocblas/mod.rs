//! An installed rocBLAS: its Tensile folders, split and joined by target, and whether it has code for a GPU.

mod folders;
mod library_code;
mod verify;

pub use folders::{Written, join, split};
pub use verify::{Verification, verify};
