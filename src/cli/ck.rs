//! `rocm-scope ck`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::{Common, Verdict, output};
use crate::ck::{Basis, HeldOutError, Instances, PartsPlan, PlanQuery, PlanSettings, PlannedPart};
use crate::model::builder::{Builder, Limits, Preset};
use crate::model::gpu::Generics;
use crate::text::units::{MIB, parse_size, parse_time, show_mib, show_time};
use crate::text::{bar, count};

/// The text form names this many objects that do not fit; the JSON has all.
const UNFIT_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Share the objects out among parts that fit a builder
    ///
    /// In a scope whose scope.toml has [ck], those settings are the defaults, and the plan is the one that Nix builds.
    #[command(
        after_help = "Example:\n  rocm-scope ck plan --targets gfx1151 --cores 16 --memory 32G --max-time 2h"
    )]
    Plan(PlanArgs),
}

#[derive(clap::Args)]
pub struct PlanArgs {
    /// compile_commands.json, or a CSV file of target and object [default: the known objects]
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// A CSV file of measured compiles, or a directory of them [default: the bundled figures]
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    /// Which objects to plan [default: full with --inventory, and else default]
    #[arg(long, value_enum)]
    build: Option<BuildArg>,
    /// Scale the costs to these GPU targets or families [default: the general scope's; with --profile, as measured; with compile_commands.json, its own]
    #[arg(long, value_name = "LIST")]
    targets: Vec<String>,
    /// The builder, of which the options below change single limits [default: hydra-big]
    #[arg(long, value_enum, value_name = "PRESET")]
    builder: Option<PresetArg>,
    /// The builder's cores
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cores: Option<u32>,
    /// The builder's memory
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// The longest that a part may take [default: 5h]
    #[arg(long, value_name = "T", value_parser = parse_time)]
    max_time: Option<Duration>,
    /// The most that a part may write [default: Hydra's 4 GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_output: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BuildArg {
    /// The convolutions that MIOpen links
    Default,
    /// Every instance
    Full,
}

impl From<BuildArg> for Instances {
    fn from(build: BuildArg) -> Self {
        match build {
            BuildArg::Default => Self::Default,
            BuildArg::Full => Self::Full,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PresetArg {
    /// Hydra's big-parallel slot: 24 cores and 64 GiB
    HydraBig,
    /// Hydra's ordinary slot: 2 cores and 5.3 GiB
    HydraSmall,
    /// This machine's cores and memory
    Local,
}

impl From<PresetArg> for Preset {
    fn from(preset: PresetArg) -> Self {
        match preset {
            PresetArg::HydraBig => Self::HydraBig,
            PresetArg::HydraSmall => Self::HydraSmall,
            PresetArg::Local => Self::Local,
        }
    }
}

impl PlanArgs {
    fn settings(&self) -> PlanSettings {
        PlanSettings {
            inventory: self.inventory.clone(),
            profiles: self.profile.clone(),
            preset: self.builder.map(Preset::from),
            limits: Limits {
                cores: self.cores,
                memory: self.memory,
                time: self.max_time,
                output: self.max_output,
            },
        }
    }
}

#[derive(Serialize)]
struct PlanJson<'p> {
    #[serde(flatten)]
    plan: &'p PartsPlan<'p>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    held_out_errors: Vec<HeldOutError>,
}

pub fn run(common: &Common, Action::Plan(args): &Action) -> Result<Verdict> {
    // Code for a processor runs in both xnack modes, so it is compiled once.
    let targets = common.gpu_targets(&args.targets, Generics::Allowed)?;
    let asked = targets.map(|targets| targets.into_iter().map(|target| target.processor).collect());
    let query = PlanQuery::new(
        common.tree_if_any()?.as_ref(),
        args.settings(),
        args.build.map(Instances::from),
        asked,
    )?;
    if let Some(gpus) = query.widened_to() {
        output::message(format_args!(
            "no scope has these GPUs, so Nix builds them in the parts that are planned for {}",
            gpus.join(" ")
        ));
    }
    if let Some(gpu) = query.assumed_gpu() {
        output::message(format_args!(
            "the costs are those for {gpu}; name other GPUs with --targets"
        ));
    }
    let plan = query.plan();
    if common.json {
        output::json(&PlanJson {
            plan: &plan,
            held_out_errors: query.held_out_errors(),
        })?
    } else {
        output::result(&describe(&plan))?
    }

    if plan.output_bytes() > plan.builder.max_output_bytes {
        let size = show_mib(plan.output_bytes() / MIB);
        output::message(format_args!(
            "warning: the merged archives would hold about {size}, which is over the output limit"
        ));
    }
    for unfit in plan.unfit.iter().take(UNFIT_SHOWN) {
        let basis = match unfit.basis {
            Basis::Measured => "measured",
            Basis::LowerBound => "estimated from a lower bound",
            Basis::Estimated => "estimated",
        };
        output::message(format_args!(
            "error: {} {} ({basis})",
            unfit.object, unfit.reason
        ));
    }
    if plan.unfit.len() > UNFIT_SHOWN {
        output::message(format_args!(
            "error: {} more do not fit; --json lists all",
            plan.unfit.len() - UNFIT_SHOWN
        ));
    }
    Ok(Verdict::clean_if(plan.unfit.is_empty()))
}

fn describe(plan: &PartsPlan<'_>) -> String {
    let Builder {
        cores,
        memory_mib,
        max_seconds,
        ..
    } = plan.builder;
    let mut rows = vec![
        [
            "PART", "OBJECTS", "JOBS", "TIME", "", "MEMORY", "", "OUTPUT", "NEEDS",
        ]
        .map(str::to_owned),
    ];
    for part in &plan.parts {
        let mark = if part.measured == part.objects.len() {
            ""
        } else {
            "~"
        };
        rows.push([
            part.name.clone(),
            part.objects.len().to_string(),
            part.jobs.to_string(),
            format!("{mark}{}", show_time(part.seconds)),
            bar(part.seconds, max_seconds),
            format!("{mark}{}", show_mib(part.memory_mib)),
            bar(part.memory_mib as f64, memory_mib as f64),
            format!("{mark}{}", show_mib(part.output_bytes.div_ceil(MIB))),
            if part.big_parallel {
                "big-parallel"
            } else {
                "-"
            }
            .to_owned(),
        ]);
    }
    let total = |of: fn(&PlannedPart<'_>) -> usize| plan.parts.iter().map(of).sum::<usize>();
    let measured = total(|part| part.measured);
    let bounded = total(|part| part.lower_bound);
    let estimated = total(|part| part.estimated);
    format!(
        "{}\n{} for {}, {} and {} each.\n\
         One after another they take {}, for {} of CPU time.\n\
         Costs: {measured} measured, {bounded} from a lower bound, {estimated} estimated. \
         ~ marks a figure that is partly estimated.\n",
        output::table(&rows),
        count(plan.parts.len(), "part"),
        count(cores as usize, "core"),
        show_mib(memory_mib),
        show_time(max_seconds),
        show_time(plan.parts.iter().map(|part| part.seconds).sum()),
        show_time(plan.parts.iter().map(|part| part.cpu_seconds).sum()),
    )
}
