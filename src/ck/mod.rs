//! composable_kernel's objects, shared out among parts that fit a builder.

mod builder;
mod costs;
mod inventory;
mod pack;
mod plan;
mod profile;
mod scopes;
mod settings;
mod stored;

pub use builder::{Builder, Limits, Preset};
pub use costs::{Basis, Costs};
pub use inventory::{Build, Inventory};
pub use plan::Plan;
pub use scopes::{Scopes, with_instances};
pub use settings::{Settings, Workload};
pub use stored::stored_plans;
