//! Listing a repository's tags.

use std::collections::HashSet;
use std::io::Read;
use std::sync::PoisonError;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::blocking::Response;
use serde::Deserialize;

use super::{GITHUB_API, Upstream, below, check_name};
use crate::http::client::{Purpose, RateLimited, TokenRefused, header_text, shown};
use crate::model::{Repo, Tags, is_commit};
use crate::release::Listings;
use crate::retry::Failure;

const MAX_PAGES: usize = 500;
const MAX_PAGE_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct ListedTag {
    name: String,
    commit: Option<ListedCommit>,
}

#[derive(Deserialize)]
struct ListedCommit {
    sha: Option<String>,
}

impl Upstream<'_> {
    /// One repository at a time, as GitHub asks.
    pub fn listings<'r>(&self, repos: impl IntoIterator<Item = &'r Repo>) -> Result<Listings> {
        let (mut task, mut listings) = (None, Listings::new());
        for repo in repos {
            if !self
                .listed
                .lock()
                .is_ok_and(|listed| listed.contains_key(repo))
            {
                task.get_or_insert_with(|| self.progress.start("listing tags"))
                    .status(&repo.to_string());
            }
            listings.insert(repo.clone(), self.tags(repo)?);
        }
        Ok(listings)
    }

    pub fn tags(&self, repo: &Repo) -> Result<Tags> {
        let listed = || self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tags) = listed().get(repo) {
            return Ok(tags.clone());
        }
        let tags = self.list_tags(repo)?;
        listed().insert(repo.clone(), tags.clone());
        Ok(tags)
    }

    fn list_tags(&self, repo: &Repo) -> Result<Tags> {
        check_name(repo)?;
        let failed = || format!("cannot list the tags of {repo}");
        // GitHub could name tags that a directory of mirrors lacks.
        if self.settings.git_url.scheme() == "file"
            && self.settings.api_url.as_str().trim_end_matches('/') == GITHUB_API
        {
            return self.tags_from_git(repo).with_context(failed);
        }
        let reason = match self.api_failure.get() {
            Some(reason) => reason,
            None => match self.tags_from_api(repo) {
                Ok(tags) => return Ok(tags),
                Err(error) => self.give_up_on_api(error).with_context(failed)?,
            },
        };
        self.tags_from_git(repo)
            .with_context(|| format!("{reason}, and git failed too"))
            .with_context(failed)
    }

    /// Returns what closes the API for this run, or `error` if git would do no better.
    fn give_up_on_api(&self, error: anyhow::Error) -> Result<&String> {
        let (reason, remark) = match error.downcast_ref::<TokenRefused>() {
            Some(refusal) => (refusal.to_string(), "which needs no token"),
            None if error.is::<RateLimited>() => (
                "the API's rate limit is spent".to_owned(),
                "GITHUB_TOKEN raises the limit",
            ),
            None => return Err(error),
        };
        self.progress
            .note(&format!("{reason}; listing tags with git ({remark})"));
        Ok(self.api_failure.get_or_init(|| reason))
    }

    fn tags_from_api(&self, repo: &Repo) -> Result<Tags> {
        let api = &self.settings.api_url;
        let mut url = below(api, &format!("repos/{repo}/tags"))?;
        url.set_query(Some("per_page=100"));
        let (mut tags, mut visited) = (Tags::new(), HashSet::new());
        loop {
            ensure!(
                visited.insert(url.clone()),
                "the pages form a loop at {}",
                shown(&url)
            );
            ensure!(
                visited.len() <= MAX_PAGES,
                "there are more than {MAX_PAGES} pages; the pagination may be a loop"
            );
            let (page, next) = self.client.get(&url, Purpose::Api, read_page)?;
            for ListedTag { name, commit } in page {
                tags.insert(
                    name,
                    commit
                        .and_then(|commit| commit.sha)
                        .filter(|sha| is_commit(sha)),
                );
            }
            let Some(next) = next else { return Ok(tags) };
            url = url
                .join(&next)
                .with_context(|| format!("the link to the next page, `{next}`, is no URL"))?;
            ensure!(
                url.origin() == api.origin(),
                "the link to the next page leads to another origin, {}",
                shown(&url)
            );
        }
    }

    fn tags_from_git(&self, repo: &Repo) -> Result<Tags> {
        let listing = self
            .git(None)
            .args(["ls-remote", "--tags", "--", self.clone_url(repo)?.as_str()])
            .output()?;
        // An annotated tag is followed by its peeled form, which names the commit.
        let entries = listing
            .lines()
            .filter_map(|line| line.split_once("\trefs/tags/"));
        Ok(entries
            .map(|(commit, name)| {
                (
                    name.trim_end_matches("^{}").to_owned(),
                    Some(commit.to_owned()),
                )
            })
            .collect())
    }
}

fn read_page(response: Response) -> Result<(Vec<ListedTag>, Option<String>), Failure> {
    let next = header_text(&response, "link")
        .and_then(next_link)
        .map(str::to_owned);
    let mut body = Vec::new();
    let read = response.take(MAX_PAGE_BYTES).read_to_end(&mut body);
    read.map_err(|error| Failure::transient(anyhow!(error).context("the answer was cut off")))?;
    let page = serde_json::from_slice(&body).map_err(|error| {
        let what = if body.trim_ascii_start().starts_with(b"<") {
            "HTML, not JSON"
        } else {
            "not a JSON list of tags"
        };
        Failure::transient(anyhow!("the answer is {what} ({error})"))
    })?;
    Ok((page, next))
}

fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links
        .find(|(_, parameters)| parameters.replace(['"', ' '], "").contains("rel=next"))
        .map(|(url, _)| url)
}
