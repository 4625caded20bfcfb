//! composable_kernel's objects, shared out among parts that fit a builder.

mod costs;
mod inventory;
mod pack;
mod plan;
mod profile;
mod query;
mod scopes;
mod settings;
mod stored;

pub use costs::Basis;
pub use inventory::Instances;
pub use plan::{PartsPlan, PlannedPart};
pub use query::PlanQuery;
pub use settings::PlanSettings;
pub use stored::stored_plans;
