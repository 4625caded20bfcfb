//! `rocm-scope graph`

use anyhow::Result;
use serde_json::json;

use super::{Common, Verdict, output};
use crate::scope::graph::Graph;

#[derive(clap::Args)]
pub struct Args {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only what a change of this package rebuilds
    #[arg(long, value_name = "NAME", conflicts_with = "why")]
    rebuilds: Option<String>,
    /// Only a shortest chain by which A depends on B; exit 1 if it does not
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    why: Vec<String>,
    /// Also draw the edges that longer paths imply. JSON always has them
    #[arg(long)]
    all_edges: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Dot,
    Mermaid,
    Json,
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let scope = common.tree()?.read_sound_scope()?;
    let (mut graph, mut path) = (Graph::of(&scope), None);
    if let Some(name) = &args.rebuilds {
        graph = graph.rebuilt_by(scope.find_owner(name)?);
    }
    if let [from, to] = &args.why[..] {
        let found = path.insert(
            graph
                .path(scope.find_owner(from)?, scope.find_owner(to)?)
                .unwrap_or_default(),
        );
        graph = Graph::of_path(found);
        if found.is_empty() {
            output::message(format_args!("{from} does not depend on {to}"));
        }
    }
    let is_opaque = |package: &&crate::scope::model::Package| {
        package.alias_of.is_none() && package.version.is_err() && package.source.is_err()
    };
    let unknown: Vec<&str> = scope
        .packages
        .iter()
        .filter(is_opaque)
        .map(|package| package.name.as_str())
        .collect();

    let tiers = graph.tiers();
    let drawn = || {
        if args.all_edges {
            graph.edges()
        } else {
            graph.direct_edges()
        }
    };
    match (
        if common.json {
            Format::Json
        } else {
            args.format
        },
        &path,
    ) {
        (Format::Json, _) => {
            let edges: Vec<_> = graph
                .edges()
                .into_iter()
                .map(|(from, to)| json!({ "from": from, "to": to }))
                .collect();
            output::json(
                &json!({ "tiers": tiers, "edges": edges, "cycles": graph.cycles(), "path": path, "unknown": unknown }),
            )?;
        }
        (Format::Dot, _) => output::result(&dot(&tiers.concat(), &drawn()))?,
        (Format::Mermaid, _) => output::result(&mermaid(&tiers.concat(), &drawn()))?,
        (Format::Text, Some(path)) => output::result(&if path.is_empty() {
            String::new()
        } else {
            path.join(" -> ") + "\n"
        })?,
        (Format::Text, None) => {
            output::result(
                &tiers
                    .iter()
                    .enumerate()
                    .map(|(index, tier)| format!("{:>2}  {}\n", index + 1, tier.join(" ")))
                    .collect::<String>(),
            )?;
            if !unknown.is_empty() {
                output::message(format_args!(
                    "note: the recipes of {} are outside the scope, so they may need more",
                    unknown.join(", ")
                ));
            }
        }
    }
    graph
        .cycles()
        .iter()
        .for_each(|cycle| output::message(format_args!("error: a cycle: {}", cycle.join(" -> "))));
    Ok(Verdict::clean_if(
        path.is_none_or(|path| !path.is_empty()) && graph.cycles().is_empty(),
    ))
}

fn dot(names: &[&str], edges: &[(&str, &str)]) -> String {
    let quoted = |name: &str| {
        format!(
            "\"{}\"",
            name.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
        )
    };
    let nodes: String = names
        .iter()
        .map(|name| format!("  {};\n", quoted(name)))
        .collect();
    let edges: String = edges
        .iter()
        .map(|(from, to)| format!("  {} -> {};\n", quoted(from), quoted(to)))
        .collect();
    format!("digraph scope {{\n  node [shape=box];\n{nodes}{edges}}}\n")
}

fn mermaid(names: &[&str], edges: &[(&str, &str)]) -> String {
    let escaped = |c: char| {
        if c.is_alphanumeric() || "-_. ".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    let id = |name: &str| names.iter().position(|own| *own == name).unwrap_or(0);
    let nodes: String = names
        .iter()
        .enumerate()
        .map(|(index, name)| {
            format!(
                "  n{index}[\"{}\"]\n",
                name.chars().map(escaped).collect::<String>()
            )
        })
        .collect();
    let edges: String = edges
        .iter()
        .map(|(from, to)| format!("  n{} --> n{}\n", id(from), id(to)))
        .collect();
    format!("flowchart LR\n{nodes}{edges}")
}
