//! Plain files and pages, from any server.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use reqwest::Url;
use reqwest::blocking::Response;
use sha2::{Digest, Sha256};

use super::{GITHUB, Upstream};
use crate::disk::{Algorithm, file_name_for};
use crate::http::client::{Purpose, shown};
use crate::http::resume::PartialDownload;
use crate::retry::Failure;

const MAX_PAGE_BYTES: u64 = 64 << 20;

impl Upstream<'_> {
    /// With the address that it came from, after any redirects.
    pub fn page(&self, url: &Url) -> Result<(Url, String)> {
        self.client.get(url, Purpose::Download, |response| {
            let address = response.url().clone();
            Ok((
                address,
                String::from_utf8_lossy(&body(response)?).into_owned(),
            ))
        })
    }

    /// A file that is cached for as long as its recipe gives the same `hash`. GitHub's are taken from `--git-url`.
    pub fn small_file(&self, url: &str, hash: &str) -> Result<Vec<u8>> {
        let directory = self.settings.cache.join("files");
        let place = directory.join(file_name_for(&format!("{hash} {url}")));
        // Each copy starts with its own digest, so that a damaged one is fetched again.
        if let Some((digest, bytes)) = fs::read(&place)
            .ok()
            .as_deref()
            .and_then(|copy| copy.split_at_checked(32))
            && Sha256::digest(bytes)[..] == *digest
        {
            return Ok(bytes.to_vec());
        }
        let mirrored = url
            .strip_prefix(GITHUB)
            .filter(|path| path.starts_with('/'))
            .map(|path| {
                format!(
                    "{}{path}",
                    self.settings.git_url.as_str().trim_end_matches('/')
                )
            });
        let url = Url::parse(mirrored.as_deref().unwrap_or(url))
            .with_context(|| format!("`{url}` is no URL"))?;
        let bytes = match url.to_file_path().ok().filter(|_| url.scheme() == "file") {
            Some(path) => {
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            None => self.client.get(&url, Purpose::Download, body)?,
        };
        anyhow::ensure!(
            !bytes.trim_ascii_start().starts_with(b"<"),
            "{} is HTML",
            shown(&url)
        );
        let kept = fs::create_dir_all(&directory)
            .and_then(|()| fs::write(&place, [&Sha256::digest(&bytes)[..], &bytes].concat()));
        kept.with_context(|| format!("cannot write {}", place.display()))?;
        Ok(bytes)
    }

    pub fn hash_file(&self, path: &Path, algorithm: Algorithm) -> Result<String> {
        algorithm.hash_file(path, &*self.progress.start("checking the download"))
    }

    /// Downloads what `file` still lacks of `url`.
    pub fn resume(&self, url: &Url, file: &PartialDownload<'_>) -> Result<()> {
        let task = self.progress.start(&format!("downloading {}", shown(url)));
        self.client.download(url, file, &*task)
    }
}

fn body(response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    let read = response.take(MAX_PAGE_BYTES).read_to_end(&mut body);
    read.map_err(|error| Failure::transient(anyhow!(error).context("the answer was cut off")))?;
    Ok(body)
}
