//! rocBLAS as one host library and one Tensile library for each GPU.

pub mod bundle;
mod code_object;
mod folders;
mod host_library;
mod plan;
pub mod solutions;
mod tensile;
mod verify;

pub use folders::{join, split};
pub use plan::Plan;
pub use verify::{HYDRA_OUTPUT_LIMIT, Verification, verify};
