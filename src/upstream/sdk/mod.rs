//! AMD's binaries: the pages that list them, and the folder that they are downloaded to.

mod index;
mod store;
mod unpack;

pub use index::FileSeries;
pub use store::{Project, SdkStore};
