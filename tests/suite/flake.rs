//! The flake against real nixpkgs. These tests instantiate; `scripts/host-builds` builds.

mod outputs;
mod overlays;
mod patched_sources;
mod scope;

pub fn all() -> Vec<crate::Test> {
    [
        outputs::all,
        overlays::all,
        patched_sources::all,
        scope::all,
    ]
    .into_iter()
    .flat_map(|all| all())
    .collect()
}
