//! `rocm-scope generate`

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use super::{Common, Verdict, output};
use crate::commands::generate::{self, Generated};
use crate::text::{Fault, diff_of};

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and exit 1 if a generated file is stale
    #[arg(long)]
    check: bool,
}

#[derive(Serialize)]
struct Json<'f> {
    stale: &'f [Cow<'f, str>],
    written: bool,
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let (tree, writer) = common.tree_to_change(args.check)?;
    let Generated { changes, warnings } = generate::files(&tree)?;
    warnings
        .iter()
        .map(Fault::as_warning)
        .for_each(output::message);
    if let Some(writer) = writer {
        writer.apply(&changes)?;
    }
    let files: Vec<_> = changes
        .iter()
        .map(|change| tree.relative(&change.path).to_string_lossy())
        .collect();
    if common.json {
        output::json(&Json {
            stale: &files,
            written: !args.check && !files.is_empty(),
        })?;
    } else if files.is_empty() {
        output::message("the generated files are up to date");
    } else if args.check {
        output::result(&diff_of(&changes, &tree.root))?;
        output::message(format_args!(
            "stale: {}; run `rocm-scope generate`",
            files.join(", ")
        ));
    } else {
        output::result(
            &files
                .iter()
                .map(|file| format!("wrote {file}\n"))
                .collect::<String>(),
        )?;
    }
    Ok(Verdict::clean_if(!args.check || changes.is_empty()))
}
