//! Tags, pins, and which pin goes where. Nothing here touches the network or the disk.

mod anchors;
pub mod membership;
pub mod pins;
mod plan;
mod planner;
mod policy;
mod request;
mod selection;
mod tag;

pub use pins::{Pin, PinHome};
pub use plan::{Listings, Move, MovePlan, Refusal};
pub use planner::Planner;
pub use policy::SkippedTag;
pub use request::{Relocation, Request};
pub use tag::{Tag, version_of, version_step};
