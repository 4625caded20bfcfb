//! A download host on loopback that knows byte ranges, and SDK archives in miniature.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::scopes::Scope;
use super::{Outcome, tool, write};

#[derive(Default)]
pub struct Host {
    pub files: BTreeMap<String, Vec<u8>>,
    pub redirects: BTreeMap<String, String>,
    /// Each answer ends after this many bytes.
    pub cut_after: Option<usize>,
    /// No answer gets past this byte of its file.
    pub breaks_at: Option<usize>,
    pub ignores_ranges: bool,
    pub sends_etags: bool,
    /// The first byte of each request.
    pub requests: Vec<usize>,
}

pub struct Setup {
    pub url: String,
    pub host: Arc<Mutex<Host>>,
    pub scope: Scope,
}

pub enum Entry<'e> {
    File(&'e str, &'e [u8]),
    Symlink(&'e str, &'e str),
    HardLink(&'e str, &'e str),
}

/// A compiler that fails if it gets an environment, or no device library.
const COMPILER: &[u8] =
    b"#!/bin/sh\n[ -z \"$HOME\" ] && [ -f \"${2#*=}/ocml.bc\" ] && printf CCOB >kernel\n";

pub fn sdk_files(version: &str) -> [(&'static str, &[u8]); 6] {
    [
        ("bin/hipcc", COMPILER),
        ("lib/llvm/bin/amdclang++", COMPILER),
        ("lib/llvm/amdgcn/bitcode/ocml.bc", b"BC"),
        ("lib/llvm/amdgcn/bitcode/ockl.bc", b"BC"),
        ("lib/libhsa-runtime64.so.1", b"abc"),
        (".info/version", version.as_bytes()),
    ]
}

/// Names are written as they are, which the tar crate would refuse for some.
pub fn tarball(entries: &[Entry<'_>]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::none(),
    ));
    for entry in entries {
        let (name, kind, link, data) = match *entry {
            Entry::File(name, data) => (name, tar::EntryType::Regular, "", data),
            Entry::Symlink(name, link) => (name, tar::EntryType::Symlink, link, &[][..]),
            Entry::HardLink(name, link) => (name, tar::EntryType::Link, link, &[][..]),
        };
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(data.len() as u64);
        header.set_cksum();
        archive.append(&header, data).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// A release asset that holds `content`.
pub fn asset(content: impl AsRef<[u8]>) -> Vec<u8> {
    tarball(&[Entry::File("top/content", content.as_ref())])
}

pub fn sdk_tarball(version: &str) -> Vec<u8> {
    tarball(&sdk_files(version).map(|(name, data)| Entry::File(name, data)))
}

pub fn wheel(directory: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, data) in files {
        archive
            .start_file(
                format!("{directory}/{name}"),
                zip::write::SimpleFileOptions::default().unix_permissions(0o755),
            )
            .unwrap();
        archive.write_all(data).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn sri(bytes: &[u8]) -> String {
    format!(
        "sha256-{}",
        base64::engine::general_purpose::STANDARD.encode(Sha256::digest(bytes))
    )
}

pub fn tarball_path(version: &str) -> String {
    family_tarball_path("gfx1151", version)
}

pub fn family_tarball_path(family: &str, version: &str) -> String {
    format!(
        "/core/tarball/therock-dist-linux-{family}-{}.tar.gz",
        version.replace('+', "%2B")
    )
}

impl Host {
    fn answer(&mut self, head: &[String]) -> Vec<u8> {
        let path = head[0].split(' ').nth(1).unwrap();
        let range = head.iter().find_map(|line| {
            line.strip_prefix("range: bytes=")?
                .trim_end_matches('-')
                .parse()
                .ok()
        });
        self.requests.push(range.unwrap_or(0));
        if let Some(place) = self.redirects.get(path) {
            return format!("HTTP/1.1 302 Found\r\nLocation: {place}\r\nConnection: close\r\n\r\n")
                .into_bytes();
        }
        let listing = || {
            json!(Vec::from_iter(
                self.files.keys().filter_map(|name| name.strip_prefix(path))
            ))
            .to_string()
            .into_bytes()
        };
        let Some(body) = self
            .files
            .get(path)
            .cloned()
            .or_else(|| path.ends_with('/').then(listing))
        else {
            return b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n".to_vec();
        };
        let etag = format!("\"{}\"", sri(&body));
        let is_other_version = head.iter().any(|line| {
            line.strip_prefix("if-range: ")
                .is_some_and(|asked| asked != etag)
        });
        let etag_line = if self.sends_etags {
            format!("ETag: {etag}\r\n")
        } else {
            String::new()
        };
        let (status, rest) = match range.filter(|_| !self.ignores_ranges && !is_other_version) {
            Some(start) if start >= body.len() => ("416 Range Not Satisfiable".to_owned(), &[][..]),
            Some(start) => (
                format!(
                    "206 Partial Content\r\nContent-Range: bytes {start}-{}/{}",
                    body.len() - 1,
                    body.len()
                ),
                &body[start..],
            ),
            None => ("200 OK".to_owned(), &body[..]),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\n{etag_line}Connection: close\r\nContent-Length: {}\r\n\r\n",
            rest.len()
        );
        let start = body.len() - rest.len();
        let before_break = self.breaks_at.map(|end| end.saturating_sub(start));
        let limits = [self.cut_after, before_break].into_iter().flatten();
        [
            head.as_bytes(),
            &rest[..limits.fold(rest.len(), usize::min)],
        ]
        .concat()
    }
}

impl Setup {
    /// Pinned to a sound tarball of `version`.
    pub fn new(version: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let setup = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            host: Arc::default(),
            scope: Scope::of_file("{ }"),
        };
        let host = Arc::clone(&setup.host);
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                let head: Vec<String> = BufReader::new(&socket)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                if !head.is_empty() {
                    // The client may have gone, which is its own business.
                    let _ = socket.write_all(&host.lock().unwrap().answer(&head));
                }
            }
        });
        setup.pin(version, &[(&tarball_path(version), sdk_tarball(version))]);
        setup
    }

    pub fn serve(&self, path: &str, bytes: Vec<u8>) -> Value {
        let file = json!({ "url": format!("{}{path}", self.url), "hash": sri(&bytes) });
        self.host
            .lock()
            .unwrap()
            .files
            .insert(path.to_owned(), bytes);
        file
    }

    pub fn pin(&self, version: &str, files: &[(&str, Vec<u8>)]) {
        let files: Vec<Value> = files
            .iter()
            .map(|(path, bytes)| self.serve(path, bytes.clone()))
            .collect();
        let pin = json!({ "kind": "url", "version": version, "target": "gfx1151", "url": files[0]["url"], "hash": files[0]["hash"], "extra_files": files[1..] });
        write(
            self.scope.dir.join("sources.json"),
            format!("{:#}", json!({ "format": 1, "pins": { "rocm-sdk": pin } })),
        );
    }

    /// Its name needs quoting everywhere.
    pub fn store(&self) -> PathBuf {
        self.scope
            .dir
            .with_file_name("it's $a cache")
            .join("rocm-scope/sdk")
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = tool();
        command
            .args(arguments.split(' '))
            .arg("--scope")
            .arg(&self.scope.dir)
            .env("XDG_CACHE_HOME", self.store().ancestors().nth(2).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn root(&self) -> PathBuf {
        self.run("sdk path").ok().stdout.trim_end().into()
    }

    pub fn take_requests(&self) -> Vec<usize> {
        std::mem::take(&mut self.host.lock().unwrap().requests)
    }
}
