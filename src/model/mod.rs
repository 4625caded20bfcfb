//! What is known about a scope, as plain data. Nothing here evaluates Nix or reaches a network.

pub mod accepted;
mod binaries_release;
pub mod build;
pub mod builder;
mod cone;
pub mod config;
pub mod gpu;
pub mod graph;
mod hash_site;
mod method;
mod package;
pub mod pins_file;
mod source;
mod traced;

pub use binaries_release::{BINARIES, MinorRelease};
pub use cone::Cone;
pub use hash_site::HashSite;
pub use method::{Container, FetchArgument, FetchOption, Method, Transport};
pub use package::{Argument, Known, Package, Scope, Vertex};
pub use source::{Origin, Outline, Repo, Revision, Source, Tags, is_commit, is_placeholder};
pub use traced::Traced;
