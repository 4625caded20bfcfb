//! The kinds of pin: the fields that each needs, and what they fetch. `nix/sources.nix` has the same kinds.

use serde::Deserialize;

use super::PinnedFile;
use crate::model::{FetchArgument, FetchOption, Method, Origin, Repo, Traced, Transport};

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum PinKind {
    Github,
    GithubArchive,
    GithubAsset,
    Url,
}

/// Other fields are the loader's business or a later release's, and survive every edit.
#[derive(Deserialize)]
pub struct Fields {
    kind: PinKind,
    pub version: Option<String>,
    owner: Option<String>,
    repo: Option<String>,
    tag: Option<String>,
    pub commit: Option<String>,
    asset: Option<String>,
    url: Option<String>,
    #[serde(default)]
    sparse_checkout: Vec<String>,
    #[serde(default)]
    submodules: bool,
    #[serde(default)]
    leave_dot_git: bool,
    post_fetch: Option<PostFetch>,
    pub root: Option<String>,
    pub target: Option<String>,
    #[serde(default)]
    pub extra_files: Vec<PinnedFile>,
    pub hash: Option<String>,
}

#[derive(Deserialize)]
struct PostFetch {
    script: String,
    #[serde(default, rename = "tools")]
    _tools: Vec<String>,
}

fn required(value: &Option<String>, name: &str) -> Result<String, String> {
    value.clone().ok_or_else(|| format!("has no `{name}`"))
}

impl Fields {
    /// The error completes a sentence about the pin.
    pub fn origin(&self) -> Result<Origin, String> {
        if self.kind != PinKind::Github && (self.needs_git() || self.post_fetch.is_some()) {
            return Err("has fetch options that only a pin of kind `github` can have".to_owned());
        }
        match self.kind {
            PinKind::Github => self.on_github(self.tree_transport()),
            PinKind::GithubArchive => self.on_github(Transport::Archive { unpack: false }),
            PinKind::GithubAsset => self.on_github(Transport::Asset {
                name: required(&self.asset, "asset")?,
                unpack: false,
            }),
            PinKind::Url => Ok(Origin::Url(required(&self.url, "url")?)),
        }
    }

    fn needs_git(&self) -> bool {
        !self.sparse_checkout.is_empty() || self.submodules || self.leave_dot_git
    }

    /// As `fetchFromGitHub` chooses.
    fn tree_transport(&self) -> Transport {
        if !self.needs_git() {
            return Transport::Archive { unpack: true };
        }
        Transport::Git {
            sparse_checkout: self.sparse_checkout.clone(),
            submodules: self.submodules,
        }
    }

    fn on_github(&self, transport: Transport) -> Result<Origin, String> {
        let mut nix_only = Vec::new();
        if self.leave_dot_git {
            nix_only.push(FetchArgument {
                option: FetchOption::LeaveDotGit,
                text: String::new(),
            });
        }
        if let Some(step) = &self.post_fetch {
            nix_only.push(FetchArgument {
                option: FetchOption::PostFetch,
                text: step.script.clone(),
            });
        }
        // A pin that has neither is waiting for its first `update`.
        let rev = self.tag.as_deref().or(self.commit.as_deref()).unwrap_or("");
        Ok(Origin::GitHub {
            repo: Repo {
                owner: required(&self.owner, "owner")?,
                name: required(&self.repo, "repo")?,
            },
            rev: Traced::untraced(rev),
            method: Method {
                transport,
                full_ref: self.tag.is_some(),
                nix_only,
            },
        })
    }
}
