//! AMD's prebuilt SDK, for people without Nix.

mod check;
mod environment;
mod layout;

pub use check::{Item, SdkReport, check};
pub use environment::Environment;
pub use layout::Sdk;
