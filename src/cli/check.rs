//! `rocm-scope check`

use anyhow::Result;
use serde_json::json;

use super::{Common, Verdict, output};
use crate::check::{self, ALLOW_MARK, CODES, Finding};
use crate::text::{count, did_you_mean};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Pass over these findings, as a comment `# rocm-scope: allow CODE NAME` does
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
    if CODES.contains(&code) {
        Ok(text.to_owned())
    } else {
        Err(format!(
            "there is no such code{}",
            did_you_mean(code, CODES)
        ))
    }
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let tree = common.tree()?;
    let (findings, allowed) = check::run(&tree, &args.allow)?;
    match if common.json {
        Format::Json
    } else {
        args.format
    } {
        Format::Json => {
            let entry = |Finding {
                             code,
                             package,
                             fault,
                             mend,
                         }: &Finding| {
                let file = tree.relative(&fault.location.file.path).to_string_lossy();
                json!({ "code": code, "package": package, "file": file, "line": fault.location.line(), "message": fault.message, "mend": mend })
            };
            output::json(
                &json!({ "findings": Vec::from_iter(findings.iter().map(entry)), "allowed": allowed }),
            )?;
        }
        Format::Github => output::result(&findings.iter().map(annotation).collect::<String>())?,
        Format::Text => {
            let text = |finding: &Finding| {
                let (excerpt, allowance) = (
                    finding.fault.with_code(finding.code),
                    format!("# {ALLOW_MARK} {} {}", finding.code, finding.subject()),
                );
                format!(
                    "{excerpt}\n  mend: {}\n  if it is meant, add the comment: {allowance}\n\n",
                    finding.mend
                )
            };
            output::result(&findings.iter().map(text).collect::<String>())?;
        }
    }
    if !common.json {
        output::message(format_args!(
            "{}, and {allowed} allowed",
            count(findings.len(), "finding")
        ));
    }
    Ok(Verdict::clean_if(findings.is_empty()))
}

fn annotation(finding: &Finding) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let location = &finding.fault.location;
    // GitHub wants the path from the top of the repository.
    let top = location
        .file
        .path
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .map(Into::into)
        .or_else(|| std::env::current_dir().ok());
    let file = top
        .and_then(|top| location.file.path.strip_prefix(top).ok())
        .unwrap_or(&location.file.path);
    let file = data(&file.to_string_lossy())
        .replace(':', "%3A")
        .replace(',', "%2C");
    format!(
        "::error file={file},line={},title={}::{}\n",
        location.line(),
        finding.code,
        data(&format!(
            "{}\nMend: {}",
            finding.fault.message, finding.mend
        ))
    )
}
