//! One folder for each command. Each works out a result, and prints nothing.

pub mod bump;
pub mod check;
pub mod ck;
pub mod fork;
pub mod generate;
pub mod graph;
pub mod list;
pub mod preflight;
pub mod rebase;
pub mod sdk;
pub mod series;
pub mod shards;
pub mod update;
