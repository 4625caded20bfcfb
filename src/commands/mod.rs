//! One directory for each command. Each works out a result, and prints nothing.

pub mod build;
pub mod bump;
pub mod check;
pub mod generate;
pub mod graph;
pub mod list;
pub mod series;
pub mod shards;
pub mod update;
