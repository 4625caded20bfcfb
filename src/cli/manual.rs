//! `rocm-scope man` and `rocm-scope completions`, both made from the definition of the command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Verdict, output};

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write a page for every command into this directory [default: print the main page]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn man(args: &ManArgs) -> Result<Verdict> {
    match &args.out {
        Some(directory) => std::fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
            .with_context(|| format!("cannot write to {}", directory.display()))?,
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            output::result(&String::from_utf8(page)?)?;
        }
    }
    Ok(Verdict::Clean)
}

pub fn completions(shell: Shell) -> Result<Verdict> {
    // Into a buffer, since clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rocm-scope", &mut script);
    // For bash, clap_complete 4.6 spells a name with a dash in two ways, so that no subcommand matches.
    output::result(&String::from_utf8(script)?.replace("rocm__subcmd__scope", "rocm__scope"))?;
    Ok(Verdict::Clean)
}
