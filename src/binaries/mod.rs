//! AMD's binaries: the pages that list them, their manifests and wheels, and SDK trees.

mod index;
pub mod manifest;
pub mod sdk;
mod sdk_pin;
mod store;
mod unpack;
pub mod update;
mod versions;
mod wheels;

pub use index::FileNamePattern;
pub use sdk_pin::{Channel, MULTIARCH, SdkPin, expiry_warning};
pub use store::{Project, SdkStore};
