//! The flake against real nixpkgs. These tests instantiate; `scripts/host-builds` builds.

pub mod after_a_bump;
pub mod binaries;
pub mod builders;
pub mod composable_kernel;
pub mod consumers;
pub mod doctor;
pub mod fake_gpu;
pub mod gpu_lists;
pub mod gpu_programs;
pub mod gpus;
pub mod host_builds;
pub mod kernel_packs;
pub mod kyojin;
pub mod libraries;
pub mod llvm;
pub mod nixos;
pub mod nixpkgs_recipes;
pub mod outputs;
pub mod overlays;
pub mod patched_sources;
pub mod pytorch;
pub mod recipes;
pub mod scope;
pub mod selftest;
pub mod servers;
pub mod shards;
pub mod whole_set;

modules! {
    after_a_bump,
    binaries,
    builders,
    composable_kernel,
    consumers,
    doctor,
    fake_gpu,
    gpu_lists,
    gpu_programs,
    gpus,
    host_builds,
    kernel_packs,
    kyojin,
    libraries,
    llvm,
    nixos,
    nixpkgs_recipes,
    outputs,
    overlays,
    patched_sources,
    pytorch,
    recipes,
    scope,
    selftest,
    servers,
    shards,
    whole_set,
}
