//! Downloads that go on where they were cut off.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use reqwest::blocking::Response;
use reqwest::header::{self, HeaderMap};
use reqwest::{StatusCode, Url};

use super::client::{Client, Purpose, cannot_get, header_text};
use crate::disk::remove_if_present;
use crate::progress::Task;
use crate::retry::{Failure, retry};

/// A file that is being downloaded.
pub struct PartialDownload<'p> {
    path: &'p Path,
    /// Holds the server's name for the version that was begun, until the file is whole.
    version_file: PathBuf,
}

impl<'p> PartialDownload<'p> {
    /// Keeps whatever is at `path`, so the caller must have a hash to check.
    pub fn resume(path: &'p Path) -> Self {
        let mut version_file = path.as_os_str().to_owned();
        version_file.push(".version");
        Self {
            path,
            version_file: version_file.into(),
        }
    }

    /// Keeps what is at `path` only if the server can tell whether it still has that version.
    pub fn resume_if_versioned(path: &'p Path) -> Result<Self> {
        let partial = Self::resume(path);
        if partial.version().is_none() {
            remove_if_present(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(partial)
    }

    fn length(&self) -> u64 {
        fs::metadata(self.path).map_or(0, |metadata| metadata.len())
    }

    fn version(&self) -> Option<header::HeaderValue> {
        let bytes = fs::read(&self.version_file)
            .ok()
            .filter(|bytes| !bytes.is_empty())?;
        bytes.try_into().ok()
    }

    /// Those that ask for the rest. The server may still send all.
    fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let length @ 1.. = self.length() {
            let range = format!("bytes={length}-").try_into().ok();
            headers.extend(range.map(|range| (header::RANGE, range)));
            headers.extend(self.version().map(|version| (header::IF_RANGE, version)));
        }
        headers
    }

    /// The file, cut to where `response` starts.
    fn open_at(&self, start: u64, response: &Response) -> io::Result<File> {
        let file = File::options().append(true).create(true).open(self.path)?;
        file.set_len(start)?;
        if start == 0 {
            match version_of(response) {
                Some(version) => fs::write(&self.version_file, version)?,
                None => remove_if_present(&self.version_file)?,
            }
        }
        Ok(file)
    }

    fn append(&self, mut response: Response, task: &dyn Task) -> Result<(), Failure> {
        let unwritable =
            |error| Failure::Permanent(anyhow!("cannot write {}: {error}", self.path.display()));
        let mut done = match response.status() {
            // There is nothing after what is here. The caller checks whether that is right.
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
            StatusCode::PARTIAL_CONTENT => start_of(&response)
                .filter(|start| *start <= self.length())
                .context("the server sent another range than was asked for")
                .map_err(Failure::Permanent)?,
            _ => 0,
        };
        let mut file = self.open_at(done, &response).map_err(unwritable)?;
        let total = response
            .content_length()
            .map(|rest| done.saturating_add(rest));
        let mut buffer = vec![0; 128 << 10];
        loop {
            let size = response.read(&mut buffer).map_err(|error| {
                Failure::transient(anyhow!(error).context("the download was cut off"))
            })?;
            if size == 0 {
                return Ok(());
            }
            file.write_all(&buffer[..size]).map_err(unwritable)?;
            done += size as u64;
            task.transferred(done, total);
        }
    }
}

/// `If-Range` takes no weak tag.
fn version_of(response: &Response) -> Option<&str> {
    let strong_tag = header_text(response, "etag").filter(|tag| !tag.starts_with("W/"));
    strong_tag.or_else(|| header_text(response, "last-modified"))
}

fn start_of(response: &Response) -> Option<u64> {
    let range = header_text(response, "content-range")?.strip_prefix("bytes ")?;
    range.split('-').next()?.parse().ok()
}

impl Client {
    /// Downloads what `file` still lacks of `url`.
    pub fn download(&self, url: &Url, file: &PartialDownload<'_>, task: &dyn Task) -> Result<()> {
        if let Some(local) = url.to_file_path().ok().filter(|_| url.scheme() == "file") {
            let mut source =
                File::open(&local).with_context(|| format!("cannot read {}", local.display()))?;
            File::create(file.path)
                .and_then(|mut copy| io::copy(&mut source, &mut copy))
                .with_context(|| format!("cannot write {}", file.path.display()))?;
        } else {
            let attempt = || file.append(self.send(url, Purpose::Download, &file.headers())?, task);
            retry(&|| file.length(), attempt).with_context(|| cannot_get(url))?;
        }
        remove_if_present(&file.version_file)
            .with_context(|| format!("cannot remove {}", file.version_file.display()))
    }
}
