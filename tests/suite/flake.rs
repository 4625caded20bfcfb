//! The flake against real nixpkgs. These tests instantiate; `scripts/host-builds` builds.

mod outputs;
mod overlays;
mod scope;

pub fn all() -> Vec<crate::Test> {
    [outputs::all, overlays::all, scope::all].into_iter().flat_map(|all| all()).collect()
}
