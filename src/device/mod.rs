//! GPU code on disk: code objects, offload bundles, kernel packs and Tensile's libraries.

pub mod blas;
pub mod bundle;
mod code_object;
pub mod elf;
pub mod host_library;
pub mod kpack;
pub mod marker;
pub mod solutions;
pub mod tensile;

use crate::model::gpu::Target;

#[derive(Clone)]
pub struct DeviceCode {
    pub target: Target,
    /// Unpacked.
    pub bytes: u64,
}
