//! rocBLAS or hipBLASLt as one host library and one Tensile library for each GPU.

mod plan;

pub use crate::device::blas::{Blas, Verification, Written, join, split, verify};
pub use plan::ShardPlan;
