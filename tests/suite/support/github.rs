//! A stand-in for GitHub on loopback: the tags API, git over HTTP, archives and release assets.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tempfile::TempDir;
use tiny_http::{Header, Request, Response, Server};

use super::repo::{Repo, git};
use super::{Outcome, temp, tool};

/// Small, so that every test pages.
const PAGE_SIZE: usize = 3;

pub enum Answer {
    Full {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    /// Half of a body, and then silence.
    CutOff,
    Stall,
    /// The first half of what git would answer.
    HalfOfGit,
    /// What git would answer, with a keepalive and a long pause before any pack.
    SlowPack,
}

impl Answer {
    pub fn new(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Self {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        Self::Full {
            status,
            headers,
            body: body.into(),
        }
    }

    fn halved(mut self) -> Self {
        if let Self::Full { body, .. } = &mut self {
            body.truncate(body.len() / 2);
        }
        self
    }
}

#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub authorization: Option<String>,
}

type Interceptor = Box<dyn FnMut(&str) -> Option<Answer> + Send>;

struct State {
    root: PathBuf,
    url: String,
    seen: Mutex<Vec<Seen>>,
    interceptor: Mutex<Option<Interceptor>>,
    throttle: Mutex<Option<fn() -> Answer>>,
}

pub struct GitHub {
    pub url: String,
    directory: TempDir,
    server: Arc<Server>,
    state: Arc<State>,
}

impl GitHub {
    pub fn start() -> Self {
        let (directory, server) = (temp(), Arc::new(Server::http("127.0.0.1:0").unwrap()));
        let url = format!("http://{}", server.server_addr());
        let state = Arc::new(State {
            root: directory.path().join("repos"),
            url: url.clone(),
            seen: Mutex::default(),
            interceptor: Mutex::default(),
            throttle: Mutex::default(),
        });
        let (listener, shared) = (Arc::clone(&server), Arc::clone(&state));
        std::thread::spawn(move || {
            for request in listener.incoming_requests() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || state.serve(request));
            }
        });
        Self {
            url,
            directory,
            server,
            state,
        }
    }

    pub fn repo(&self, name: &str) -> Repo {
        self.state.repo(name)
    }

    pub fn repos_directory(&self) -> &Path {
        &self.state.root
    }

    /// The tool's `$XDG_CACHE_HOME`.
    pub fn cache(&self) -> PathBuf {
        self.directory.path().join("cache")
    }

    /// `interceptor` sees each request's path first, and may answer it.
    pub fn intercept(&self, interceptor: impl FnMut(&str) -> Option<Answer> + Send + 'static) {
        *self.state.interceptor.lock().unwrap() = Some(Box::new(interceptor));
    }

    pub fn answer_anonymous_git_with(&self, answer: fn() -> Answer) {
        *self.state.throttle.lock().unwrap() = Some(answer);
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.seen.lock().unwrap())
    }

    /// Since the last call there were requests, and all were for the API's lists of tags.
    #[track_caller]
    pub fn assert_only_tags_were_listed(&self) {
        let paths = Vec::from_iter(self.take_requests().into_iter().map(|request| request.path));
        let is_listing = |path: &String| path.starts_with("/api/") && path.contains("/tags?");
        assert!(
            !paths.is_empty() && paths.iter().all(is_listing),
            "{paths:?}"
        );
    }

    pub fn command(&self, subcommand: &str, scope: &Path, arguments: &[&str]) -> Command {
        let mut command = tool();
        command
            .arg(subcommand)
            .arg("--scope")
            .arg(scope)
            .args(["--api-url", &format!("{}/api", self.url)]);
        if !arguments.contains(&"--git-url") {
            command.args(["--git-url", &self.url]);
        }
        command.args(arguments).env("XDG_CACHE_HOME", self.cache());
        command
    }

    /// For a scope whose recipes name other hosts: requests for those end here too.
    pub fn confine<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command
            .env("http_proxy", &self.url)
            .env("https_proxy", &self.url)
    }

    pub fn update(&self, scope: &Path, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command("update", scope, arguments))
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn header(request: &Request, name: &'static str) -> Option<String> {
    request
        .headers()
        .iter()
        .find(|header| header.field.equiv(name))
        .map(|header| header.value.to_string())
}

impl State {
    fn repo(&self, name: &str) -> Repo {
        Repo::at(self.root.join(format!("{name}.git")))
    }

    fn serve(&self, mut request: Request) {
        let path = request.url().to_owned();
        self.seen.lock().unwrap().push(Seen {
            path: path.clone(),
            authorization: header(&request, "authorization"),
        });
        let intercepted = self
            .interceptor
            .lock()
            .unwrap()
            .as_mut()
            .and_then(|interceptor| interceptor(&path));
        let is_anonymous_git =
            path.contains(".git/") && header(&request, "authorization").is_none();
        let throttle = self.throttle.lock().unwrap().filter(|_| is_anonymous_git);
        let answer = match intercepted.or(throttle.map(|answer| answer())) {
            Some(Answer::HalfOfGit) => self.answer(&path, &mut request).map(Answer::halved),
            Some(Answer::SlowPack) => match self.answer(&path, &mut request) {
                Some(Answer::Full { body, .. }) if start_of_pack(&body).is_some() => {
                    // A client that gives up is what is tested.
                    let _ = send_slowly(&mut request.into_writer(), &body);
                    return;
                }
                other => other,
            },
            other => other.or_else(|| self.answer(&path, &mut request)),
        };
        // The client may have gone, which is its own business.
        match answer.unwrap_or_else(|| Answer::new(404, &[], "Not Found")) {
            Answer::Full {
                status,
                headers,
                body,
            } => {
                let mut response = Response::from_data(body).with_status_code(status);
                for (name, value) in headers {
                    response.add_header(Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
            broken => {
                let mut socket = request.into_writer();
                if matches!(broken, Answer::CutOff) {
                    let _ = socket
                        .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n[{")
                        .and_then(|()| socket.flush());
                }
                std::thread::sleep(std::time::Duration::from_secs(20));
            }
        }
    }

    fn answer(&self, target: &str, request: &mut Request) -> Option<Answer> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let path = &*percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let existing = |owner, name| {
            self.root
                .join(format!("{owner}/{name}.git"))
                .exists()
                .then(|| self.repo(&format!("{owner}/{name}")))
        };
        match path.split('/').skip(1).collect::<Vec<_>>().as_slice() {
            // Like GitHub's, the links to later pages have another path than the first.
            ["api", "repos" | "repositories", owner, name, "tags"] => {
                let page = query
                    .split('&')
                    .find_map(|pair| pair.strip_prefix("page="))
                    .map_or(1, |page| page.parse().unwrap());
                Some(tags_page(
                    &existing(owner, name)?,
                    page,
                    &format!("{}/api/repositories/{owner}/{name}/tags", self.url),
                ))
            }
            [owner, name, "archive", rev @ ..] => {
                let rev = rev.join("/");
                let rev = rev.strip_suffix(".tar.gz")?;
                let directory = format!("{name}-{}", rev.trim_start_matches("refs/tags/"));
                let archive = existing(owner, name)?.archive(&directory, rev)?;
                Some(Answer::new(200, &[], archive))
            }
            [owner, name, "releases", "download", tag, asset] => Some(Answer::new(
                200,
                &[],
                std::fs::read(existing(owner, name)?.asset_path(tag, asset)).ok()?,
            )),
            [owner, name, "commit", file] => {
                let commit = file.strip_suffix(".patch")?;
                Some(Answer::new(
                    200,
                    &[],
                    existing(owner, name)?.git(&["format-patch", "--stdout", "-1", commit]) + "\n",
                ))
            }
            [_, name, ..] if name.ends_with(".git") => Some(self.git_backend(path, query, request)),
            _ => None,
        }
    }

    fn git_backend(&self, path: &str, query: &str, request: &mut Request) -> Answer {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        let mut backend = git(&self.root);
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", &self.root)
            .env("GIT_HTTP_EXPORT_ALL", "1");
        backend
            .env("PATH_INFO", path)
            .env("QUERY_STRING", query)
            .env("REQUEST_METHOD", request.method().as_str());
        for (variable, name) in [
            ("CONTENT_TYPE", "content-type"),
            ("HTTP_CONTENT_ENCODING", "content-encoding"),
            ("GIT_PROTOCOL", "git-protocol"),
        ] {
            backend.envs(header(request, name).map(|value| (variable, value)));
        }
        let mut child = backend
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::spawn(move || stdin.write_all(&body));
        let mut output = Vec::new();
        child
            .stdout
            .take()
            .unwrap()
            .read_to_end(&mut output)
            .unwrap();
        child.wait().unwrap();

        let end = output
            .windows(4)
            .position(|window| window == b"\r\n\r\n")
            .unwrap();
        let head = String::from_utf8(output.drain(..end + 4).collect()).unwrap();
        let headers: Vec<_> = head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .collect();
        let status = headers
            .iter()
            .find(|(name, _)| *name == "Status")
            .map_or(200, |(_, status)| status[..3].parse().unwrap());
        Answer::new(status, &headers, output)
    }
}

fn start_of_pack(body: &[u8]) -> Option<usize> {
    let mark = b"packfile\n";
    Some(body.windows(mark.len()).position(|window| window == mark)? + mark.len())
}

fn send_slowly(socket: &mut dyn Write, body: &[u8]) -> std::io::Result<()> {
    const KEEPALIVE: &[u8] = b"0005\x01";
    // Longer than the five seconds over which curl takes its speed.
    const PAUSE: std::time::Duration = std::time::Duration::from_secs(10);
    let (before, pack) = body.split_at(start_of_pack(body).unwrap());
    let length = body.len() + KEEPALIVE.len();
    write!(
        socket,
        "HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n"
    )?;
    socket.write_all(&[before, KEEPALIVE].concat())?;
    socket.flush()?;
    std::thread::sleep(PAUSE);
    socket.write_all(pack)?;
    socket.flush()
}

fn tags_page(repo: &Repo, page: usize, url: &str) -> Answer {
    let listing = repo.git(&[
        "for-each-ref",
        "--format=%(refname:strip=2) %(objectname) %(*objectname)",
        "refs/tags",
    ]);
    let tags: Vec<_> = listing
        .lines()
        .map(|line| json!({ "name": line.split(' ').next(), "commit": { "sha": line.split_whitespace().last() } }))
        .collect();
    let shown: Vec<_> = tags
        .iter()
        .skip((page - 1) * PAGE_SIZE)
        .take(PAGE_SIZE)
        .collect();
    let link = format!(
        r#"<{url}?page=1>; rel="first", <{url}?page={}>; rel="next""#,
        page + 1
    );
    let headers = if page * PAGE_SIZE < tags.len() {
        vec![("Link", link.as_str())]
    } else {
        Vec::new()
    };
    Answer::new(200, &headers, json!(shown).to_string())
}
