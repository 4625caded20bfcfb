//! composable_kernel's objects, shared out among parts that fit a builder.

mod cost;
mod features;
mod instances;
mod inventory;
mod known;
mod pack;
mod plan;
mod predict;
mod profile;
mod profiled;
mod query;
mod regression;
mod relatives;
mod sample;
mod scopes;
mod settings;
mod stored;
mod tiers;
mod workload;

pub use cost::Basis;
pub use instances::Instances;
pub use plan::{PartsPlan, PlannedPart};
pub use predict::HeldOutError;
pub use query::PlanQuery;
pub use settings::PlanSettings;
pub use stored::stored_plans;
