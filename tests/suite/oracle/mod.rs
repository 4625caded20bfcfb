//! Our readers and our replay, each against the real program: Nix, git or patch.

pub mod all_of_nixpkgs;
pub mod cherry_pick;
pub mod differential;
pub mod evaluator;
pub mod gnu_patch;
pub mod graph;
pub mod hashes;
pub mod list;
mod nix_store;
pub mod real_phases;
pub mod syntax;

modules! {
    all_of_nixpkgs,
    cherry_pick,
    differential,
    evaluator,
    gnu_patch,
    graph,
    hashes,
    list,
    nix_store, real_phases,
    syntax,
}
