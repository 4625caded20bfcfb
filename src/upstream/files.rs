//! Plain files and pages, from any server.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use reqwest::blocking::Response;
use reqwest::{StatusCode, Url};
use sha2::{Digest, Sha256};

use super::http::{Purpose, header_text, shown};
use super::retry::Failure;
use super::{GITHUB, Upstream};
use crate::disk::{Algorithm, file_name_for};
use crate::progress::Task;

const MAX_PAGE_BYTES: u64 = 64 << 20;

impl Upstream<'_> {
    /// With the address that it came from, after any redirects.
    pub(super) fn page(&self, url: &Url) -> Result<(Url, String)> {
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
        let folder = self.settings.cache.join("files");
        let place = folder.join(file_name_for(&format!("{hash} {url}")));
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
        let kept = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&place, [&Sha256::digest(&bytes)[..], &bytes].concat()));
        kept.with_context(|| format!("cannot write {}", place.display()))?;
        Ok(bytes)
    }

    pub fn hash_file(&self, path: &Path, algorithm: Algorithm) -> Result<String> {
        algorithm.hash_file(path, &*self.progress.start("checking the download"))
    }

    /// Downloads what `path` still lacks of `url`, and returns the hash of the whole.
    pub fn resume(&self, url: &Url, path: &Path, algorithm: Algorithm) -> Result<String> {
        if let Some(local) = url.to_file_path().ok().filter(|_| url.scheme() == "file") {
            let mut source =
                File::open(&local).with_context(|| format!("cannot read {}", local.display()))?;
            io::copy(&mut source, &mut File::create(path)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        } else {
            let task = self.progress.start(&format!("downloading {}", shown(url)));
            let length = || fs::metadata(path).map_or(0, |metadata| metadata.len());
            self.client
                .get_from(url, Purpose::Download, &length, |response| {
                    append(response, path, length(), &*task)
                })?;
        }
        self.hash_file(path, algorithm)
    }
}

fn body(response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    let read = response.take(MAX_PAGE_BYTES).read_to_end(&mut body);
    read.map_err(|error| Failure::transient(anyhow!(error).context("the answer was cut off")))?;
    Ok(body)
}

fn append(mut response: Response, path: &Path, have: u64, task: &dyn Task) -> Result<(), Failure> {
    let unwritable =
        |error| Failure::Permanent(anyhow!("cannot write {}: {error}", path.display()));
    let mut done = match response.status() {
        // There is nothing after what is here. The hash tells whether that is right.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        StatusCode::PARTIAL_CONTENT => {
            let start = header_text(&response, "content-range").and_then(|range| {
                range
                    .strip_prefix("bytes ")?
                    .split('-')
                    .next()?
                    .parse()
                    .ok()
            });
            start.filter(|start| *start <= have).ok_or_else(|| {
                Failure::Permanent(anyhow!("the server sent another range than was asked for"))
            })?
        }
        _ => 0,
    };
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .map_err(unwritable)?;
    file.set_len(done)
        .and_then(|()| file.seek(SeekFrom::End(0)))
        .map_err(unwritable)?;
    let total = response
        .content_length()
        .map(|rest| done.saturating_add(rest));
    let mut buffer = vec![0; 128 << 10];
    loop {
        let read = response.read(&mut buffer);
        let size = read.map_err(|error| {
            Failure::transient(
                anyhow!(error).context("the download was cut off; another run goes on from there"),
            )
        })?;
        if size == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..size]).map_err(unwritable)?;
        done += size as u64;
        task.transferred(done, total);
    }
}
