//! `rocm-scope graph`

use anyhow::Result;

use super::{Common, Verdict, output};
use crate::commands::graph::{GraphReport, Question};
use crate::model::graph::Edge;

#[derive(clap::Args)]
pub struct Args {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only what a change of this package rebuilds
    #[arg(long, value_name = "NAME", conflicts_with = "why")]
    rebuilds: Option<String>,
    /// Only this package, and what is built before it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["rebuilds", "why"])]
    needs: Option<String>,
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

impl Args {
    fn question(&self) -> Question<'_> {
        match (&self.rebuilds, &self.needs, self.why.as_slice()) {
            (Some(name), _, _) => Question::Rebuilds(name),
            (_, Some(name), _) => Question::Needs(name),
            (_, _, [from, to]) => Question::Why { from, to },
            _ => Question::Everything,
        }
    }
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let scope = common.tree()?.read_sound_scope()?;
    let report = GraphReport::answering(&scope, &args.question())?;
    if let Question::Why { from, to } = args.question()
        && report.lacks_path()
    {
        output::message(format_args!("{from} does not depend on {to}"));
    }
    let drawn = || {
        if args.all_edges {
            report.graph.edges()
        } else {
            report.graph.direct_edges()
        }
    };
    match if common.json {
        Format::Json
    } else {
        args.format
    } {
        Format::Json => output::json(&report)?,
        Format::Dot => output::result(&dot(&report.tiers.concat(), &drawn()))?,
        Format::Mermaid => output::result(&mermaid(&report.tiers.concat(), &drawn()))?,
        Format::Text => print_text(&report)?,
    }
    for cycle in &report.cycles {
        output::message(format_args!("error: a cycle: {}", cycle.join(" -> ")));
    }
    Ok(Verdict::clean_if(report.is_clean()))
}

fn print_text(report: &GraphReport<'_>) -> Result<()> {
    if let Some(path) = &report.path {
        return output::result(&if path.is_empty() {
            String::new()
        } else {
            path.join(" -> ") + "\n"
        });
    }
    let lines = (1..)
        .zip(&report.tiers)
        .map(|(number, tier)| format!("{number:>2}  {}\n", tier.join(" ")));
    output::result(&lines.collect::<String>())?;
    if !report.unknown.is_empty() {
        let names = report.unknown.join(", ");
        output::message(format_args!(
            "note: the recipes of {names} are outside the scope, so they may need more"
        ));
    }
    Ok(())
}

fn dot_string(name: &str) -> String {
    let escaped = name
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

fn dot(names: &[&str], edges: &[Edge<'_>]) -> String {
    let mut text = "digraph scope {\n  node [shape=box];\n".to_owned();
    for name in names {
        text += &format!("  {};\n", dot_string(name));
    }
    for Edge { from, to } in edges {
        text += &format!("  {} -> {};\n", dot_string(from), dot_string(to));
    }
    text + "}\n"
}

fn mermaid_letter(letter: char) -> String {
    if letter.is_alphanumeric() || "-_. ".contains(letter) {
        letter.to_string()
    } else {
        format!("#{};", u32::from(letter))
    }
}

fn mermaid(names: &[&str], edges: &[Edge<'_>]) -> String {
    let id = |name: &str| names.iter().position(|own| *own == name).unwrap_or(0);
    let mut text = "flowchart LR\n".to_owned();
    for (index, name) in names.iter().enumerate() {
        let label: String = name.chars().map(mermaid_letter).collect();
        text += &format!("  n{index}[\"{label}\"]\n");
    }
    for Edge { from, to } in edges {
        text += &format!("  n{} --> n{}\n", id(from), id(to));
    }
    text
}
