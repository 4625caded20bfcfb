//! `rocm-scope ck`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::{Common, Verdict, output};
use crate::ck::{
    Basis, Build, Builder, Limits, Plan, Preset, Scopes, Settings, Workload, with_instances,
};
use crate::gpu::Generics;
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
    /// compile_commands.json, or a CSV file of target and object [default: ROCm 10.1's targets]
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// A CSV file of measured compiles, or a folder of them [default: the bundled figures]
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    /// Which objects to plan [default: full with --inventory, and else default]
    #[arg(long, value_enum)]
    build: Option<Build>,
    /// Scale the costs to these GPU targets or families [default: the general scope's; with --inventory or --profile, as measured]
    #[arg(long, value_name = "LIST")]
    targets: Vec<String>,
    /// The builder, of which the options below change single limits [default: hydra-big]
    #[arg(long, value_enum, value_name = "PRESET")]
    builder: Option<Preset>,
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

impl PlanArgs {
    fn settings(&self) -> Settings {
        Settings {
            inventory: self.inventory.clone(),
            profiles: self.profile.clone(),
            preset: self.builder,
            limits: Limits {
                cores: self.cores,
                memory: self.memory,
                time: self.max_time,
                output: self.max_output,
            },
        }
    }
}

/// The settings to plan with, and the GPUs to scale the costs to, if any.
fn what_to_plan(common: &Common, args: &PlanArgs) -> Result<(Settings, Option<Vec<String>>)> {
    // Code for a processor runs in both xnack modes, so it is compiled once.
    let asked: Option<Vec<String>> = common
        .gpu_targets(&args.targets, Generics::Allowed)?
        .map(|targets| targets.into_iter().map(|target| target.processor).collect());
    let options = args.settings();
    let tree = common.tree_if_any()?;
    let Some((tree, (config, ck))) = tree
        .as_ref()
        .and_then(|tree| Some((tree, tree.ck_settings()?)))
    else {
        return Ok((options, asked.map(|targets| with_instances(&targets, None))));
    };

    let of_scope = Settings::of_scope(&tree.root, config, ck)?;
    let scopes = Scopes::new(config, ck, &tree.gpus()?, &of_scope.read()?)?;
    let has_own_figures = args.inventory.is_some() || !args.profile.is_empty();
    let targets = asked.or_else(|| (!has_own_figures).then(|| scopes.general.clone()));
    let mut gpus = targets.map(|targets| with_instances(&targets, Some(ck)));
    if let Some(list) = gpus.as_mut().filter(|_| options == Settings::default()) {
        let planned = scopes.planned_for(list).to_vec();
        if planned != *list {
            output::message(format_args!(
                "no scope has these GPUs, so Nix builds them in the parts that are planned for {}",
                planned.join(" ")
            ));
        }
        *list = planned;
    }
    Ok((options.over(of_scope), gpus))
}

pub fn run(common: &Common, Action::Plan(args): &Action) -> Result<Verdict> {
    let (settings, gpus) = what_to_plan(common, args)?;
    let Workload {
        builder,
        inventory,
        costs,
    } = settings.read()?;
    let build = args.build.unwrap_or(if args.inventory.is_some() {
        Build::Full
    } else {
        Build::Default
    });
    let inventory = inventory.of(build);
    let plan = Plan::new(&inventory, &costs, gpus.as_deref(), builder);
    if common.json {
        output::json(&plan)?
    } else {
        output::result(&describe(&plan))?
    }

    if plan.output_bytes() > builder.max_output_bytes {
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

fn describe(plan: &Plan<'_>) -> String {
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
    let (measured, bounded, estimated) = plan.parts.iter().fold((0, 0, 0), |(a, b, c), part| {
        (a + part.measured, b + part.lower_bound, c + part.estimated)
    });
    format!(
        "{}\n{} for {}, {} and {} each.\nCosts: {measured} measured, {bounded} from a lower bound, {estimated} estimated. ~ marks a figure that rests on the last two.\n",
        output::table(&rows),
        count(plan.parts.len(), "part"),
        count(cores as usize, "core"),
        show_mib(memory_mib),
        show_time(max_seconds),
    )
}
