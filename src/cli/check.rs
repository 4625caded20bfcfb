//! `rocm-scope check`

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Common, Verdict, output};
use crate::commands::check::{self, ALLOW_MARK, CheckReport, Code, Finding};
use crate::text::{Diagnostic, count, did_you_mean};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Ignore these findings, as a comment `# rocm-scope: allow CODE NAME` does
    #[arg(long, value_name = "CODE[:NAME]", value_parser = rule)]
    allow: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// Annotations for GitHub Actions
    Github,
    Json,
}

fn rule(text: &str) -> Result<String, String> {
    let code = text.split(':').next().unwrap_or(text);
    let codes = || Code::iter().map(Code::name);
    if codes().any(|known| known == code) {
        Ok(text.to_owned())
    } else {
        Err(format!(
            "there is no such code{}",
            did_you_mean(code, codes())
        ))
    }
}

#[derive(Serialize)]
struct Json {
    findings: Vec<JsonFinding>,
    allowed: usize,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct JsonFinding {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    #[serde(rename = "mend")]
    fix: String,
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let tree = common.tree()?;
    let CheckReport { findings, allowed } = check::run(&tree, &args.allow)?;
    match if common.json {
        Format::Json
    } else {
        args.format
    } {
        Format::Json => {
            let diagnostics = Vec::from_iter(
                findings
                    .iter()
                    .map(|finding| finding.diagnostic(&tree.root)),
            );
            let with_mend = |item: &Diagnostic| JsonFinding {
                fix: item.fix.clone().unwrap_or_default(),
                diagnostic: item.clone(),
            };
            output::json(&Json {
                findings: diagnostics.iter().map(with_mend).collect(),
                allowed,
                diagnostics,
            })?;
        }
        Format::Github => output::result(&findings.iter().map(annotation).collect::<String>())?,
        Format::Text => output::result(
            &common.with_scope_in_commands(&String::from_iter(findings.iter().map(describe))),
        )?,
    }
    if !common.json {
        output::message(format_args!(
            "{}, and {allowed} allowed",
            count(findings.len(), "finding")
        ));
    }
    Ok(Verdict::clean_if(findings.is_empty()))
}

fn describe(finding: &Finding) -> String {
    let code = finding.code.name();
    format!(
        "{}\n  fix: {}\n  to allow this, add the comment: # {ALLOW_MARK} {code} {}\n\n",
        finding.fault.with_code(code),
        finding.fix,
        finding.subject()
    )
}

fn repository_top(file: &Path) -> Option<PathBuf> {
    let top = file
        .ancestors()
        .find(|directory| directory.join(".git").exists());
    top.map(Path::to_owned)
        .or_else(|| std::env::current_dir().ok())
}

fn escaped_for_github(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn annotation(finding: &Finding) -> String {
    let place = &finding.fault.location;
    let path = &place.file.path;
    let path = repository_top(path)
        .and_then(|top| path.strip_prefix(top).ok())
        .unwrap_or(path);
    let file = escaped_for_github(&path.to_string_lossy())
        .replace(':', "%3A")
        .replace(',', "%2C");
    let message = escaped_for_github(&format!("{}\nMend: {}", finding.fault.message, finding.fix));
    format!(
        "::error file={file},line={},title={}::{message}\n",
        place.line(),
        finding.code.name()
    )
}
