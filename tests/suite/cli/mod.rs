//! The commands, as a user runs them.

pub mod build;
pub mod build_since;
pub mod bump;
pub mod bump_edits;
pub mod bump_own_scope;
mod bump_report;
mod bump_second_sources;
pub mod check;
pub mod ck_plan;
pub mod commit_tags;
pub mod compatibility;
pub mod downloads;
pub mod fork;
pub mod generate;
pub mod kernel_packs;
pub mod losses;
pub mod preflight;
pub mod proposing;
pub mod rebase;
pub mod reruns;
pub mod sdk;
pub mod series;
pub mod series_nixpkgs;
pub mod shards_files;
pub mod terminal;
pub mod transcripts;
pub mod two_releases;
pub mod update_binaries;
pub mod update_inline;
pub mod update_nix;
pub mod update_pins;
pub mod update_pytorch;
pub mod update_sdk;

modules! {
    build,
    build_since,
    bump,
    bump_edits,
    bump_own_scope,
    bump_report,
    bump_second_sources,
    check,
    ck_plan,
    commit_tags,
    compatibility,
    downloads,
    fork,
    generate,
    kernel_packs,
    losses,
    preflight,
    proposing,
    rebase,
    reruns,
    sdk,
    series,
    series_nixpkgs,
    shards_files,
    terminal,
    transcripts,
    two_releases,
    update_binaries,
    update_inline,
    update_nix,
    update_pins,
    update_pytorch,
    update_sdk,
}
