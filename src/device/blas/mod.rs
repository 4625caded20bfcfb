//! An installed rocBLAS or hipBLASLt: its Tensile directories, split and joined by target, and whether it has code for a GPU.

mod directories;
mod library_code;
mod place;
mod verify;

pub use directories::{Written, join, split};
pub use verify::{Verification, verify};

/// A library that loads its GEMM kernels from a Tensile library directory.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Blas {
    #[default]
    Rocblas,
    Hipblaslt,
}

impl Blas {
    /// Of its attribute, its directory, and its entry in the GPU table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rocblas => "rocblas",
            Self::Hipblaslt => "hipblaslt",
        }
    }

    fn file_name(self) -> String {
        format!("lib{}.so", self.name())
    }
}
