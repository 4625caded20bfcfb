//! AMD's prebuilt SDK, for people without Nix.

mod check;
mod choice;
mod environment;
mod layout;
mod libraries;
mod loader;

pub use check::{Item, SdkReport, check};
pub use choice::Catalogue;
pub use environment::Environment;
pub use layout::Sdk;
