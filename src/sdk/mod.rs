//! AMD's prebuilt SDK, for people without Nix.

mod check;
mod layout;
mod pin;
mod release;
mod store;
mod unpack;

pub use check::{Item, Report, check};
pub use layout::Sdk;
pub use pin::{Channel, Pin};
pub use release::{Wish, next_pin};
pub use store::Store;
