//! Which instances a build has.

use serde::Serialize;

/// Convolutions that MIOpen does not refer to. The recipe reads these from the plan file, and leaves them out.
pub const UNUSED_FAMILIES: [&str; 5] = [
    "bias_bnorm_clamp",
    "convinvscale",
    "convscale",
    "dynamic_op",
    "scaleadd_ab",
];
/// composable_kernel leaves these out by itself when it builds for MIOpen.
const UNUSED_LAYOUTS: [&str; 6] = ["gnwc", "nwgc", "gnhwc", "ngchw", "gndhwc", "ngcdhw"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Instances {
    /// Those that MIOpen links
    Default,
    /// Every instance
    Full,
}

impl Instances {
    pub fn has_target(self, target: &str) -> bool {
        self == Self::Full
            || target.contains("conv")
                && !UNUSED_FAMILIES.iter().any(|family| target.contains(family))
                && !target.split('_').any(|word| UNUSED_LAYOUTS.contains(&word))
    }

    /// The entry of the GPU table that says which GPUs get them.
    pub fn project(self) -> &'static str {
        match self {
            Self::Default => "miopen-ck-plugin",
            Self::Full => "composable_kernel",
        }
    }
}
