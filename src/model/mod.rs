//! What is known about a scope, as plain data. Nothing here evaluates Nix or reaches a network.

pub mod accepted;
pub mod build;
pub mod builder;
mod cone;
pub mod config;
mod diagnostic;
pub mod gpu;
pub mod graph;
mod hash_site;
pub mod manifest;
mod method;
mod package;
pub mod pins_file;
mod sdk_pin;
mod source;
mod traced;

pub use cone::Cone;
pub use diagnostic::{Diagnostic, Extent, Severity, with_relative_paths};
pub use hash_site::HashSite;
pub use method::{Container, FetchArgument, FetchOption, Method, Transport};
pub use package::{Argument, Known, Package, Scope, Vertex};
pub use sdk_pin::{BINARIES, Channel, SdkPin, expiry_warning};
pub use source::{Origin, Outline, Repo, Revision, Source, Tags, is_commit, is_placeholder};
pub use traced::Traced;
