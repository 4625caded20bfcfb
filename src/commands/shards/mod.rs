//! rocBLAS as one host library and one Tensile library for each GPU.

mod folders;
mod library_code;
mod plan;
mod verify;

pub use folders::{Written, join, split};
pub use plan::ShardPlan;
pub use verify::{Verification, verify};
