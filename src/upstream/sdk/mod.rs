//! AMD's prebuilt SDK: its releases, and the folder that it is downloaded to.

mod releases;
mod store;

pub use releases::{Wish, next_pin};
pub use store::SdkStore;
