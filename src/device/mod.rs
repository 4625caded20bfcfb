//! GPU code on disk: code objects, offload bundles and Tensile's libraries.

pub mod bundle;
mod code_object;
pub mod host_library;
pub mod solutions;
pub mod tensile;
