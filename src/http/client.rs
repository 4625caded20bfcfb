//! HTTP with bounded retries, and a token that stays with its origin.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::blocking::Response;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Certificate, StatusCode, Url, redirect};

use crate::retry::{FIRST_PAUSE, Failure, is_transient, retry};

/// A limit that lifts later than this is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 8;

pub struct Client {
    /// One for each `Route`, made on first use: loading the system's certificates takes a while.
    inner: [[OnceLock<Result<reqwest::blocking::Client>>; 2]; 2],
    timeout: Duration,
    certificates: Option<PathBuf>,
    authorization: Option<HeaderValue>,
}

/// What decides which redirects reqwest may follow. It takes a policy only for a whole client.
#[derive(Clone, Copy)]
struct Route {
    /// Plain HTTP also works on a machine without certificates, so its client has none.
    is_https: bool,
    /// reqwest drops credentials on the way to another origin, but sends them again if that
    /// redirects to itself. So such a request never leaves its own.
    has_credentials: bool,
}

impl Route {
    /// Whether a request for `first` needs another client to go on to `next`.
    fn must_stop(self, first: &Url, next: &Url) -> bool {
        (self.has_credentials && next.origin() != first.origin())
            || (!self.is_https && next.scheme() == "https")
    }

    fn policy(self) -> redirect::Policy {
        redirect::Policy::custom(move |attempt| {
            let (next, visited) = (attempt.url(), attempt.previous());
            if visited.len() > MAX_REDIRECTS {
                attempt.error(format!("it redirects more than {MAX_REDIRECTS} times"))
            } else if self.is_https && next.scheme() != "https" {
                let message = format!("it redirects from HTTPS to {}", shown(next));
                attempt.error(message)
            } else if visited
                .first()
                .is_some_and(|first| self.must_stop(first, next))
            {
                attempt.stop()
            } else {
                attempt.follow()
            }
        })
    }
}

/// The server's request limit is spent.
#[derive(Debug)]
pub struct RateLimited(StatusCode);

impl std::fmt::Display for RateLimited {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the server's rate limit is spent (HTTP {})", self.0)
    }
}

impl std::error::Error for RateLimited {}

/// The server has no such file. A bucket says so with 403, too.
#[derive(Debug)]
pub struct Absent(StatusCode);

impl std::fmt::Display for Absent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HTTP {}", self.0)
    }
}

impl std::error::Error for Absent {}

/// The API forbids a request with the token, for the reason that it gives.
#[derive(Debug)]
pub struct TokenRefused(String);

impl std::fmt::Display for TokenRefused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const LONGEST_REASON: usize = 400;
        let reason: String = self.0.chars().take(LONGEST_REASON).collect();
        write!(f, "the API refuses GITHUB_TOKEN with HTTP 403: {reason:?}")
    }
}

impl std::error::Error for TokenRefused {}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Carries the token, so it never leaves its origin.
    Api,
    Download,
}

/// A URL without the password that it may hold.
pub fn shown(url: &Url) -> Url {
    let mut url = url.clone();
    // These fail only for URLs that cannot hold either.
    let _ = (url.set_password(None), url.set_username(""));
    url
}

pub fn cannot_get(url: &Url) -> String {
    format!("cannot get {}", shown(url))
}

impl Client {
    /// `certificates` names the authorities to trust, in place of the system's.
    pub fn new(
        token: Option<&str>,
        timeout: Duration,
        certificates: Option<PathBuf>,
    ) -> Result<Self> {
        let authorization = token.map(|token| {
            let mut value = HeaderValue::from_str(&format!("Bearer {token}"))
                .context("GITHUB_TOKEN holds characters that no token has")?;
            value.set_sensitive(true);
            anyhow::Ok(value)
        });
        Ok(Self {
            inner: Default::default(),
            timeout,
            certificates,
            authorization: authorization.transpose()?,
        })
    }

    fn inner(&self, route: Route) -> Result<&reqwest::blocking::Client> {
        let builder = || {
            reqwest::blocking::Client::builder()
                .user_agent(concat!("rocm-scope/", env!("CARGO_PKG_VERSION")))
                .redirect(route.policy())
                .referer(false)
                .timeout(self.timeout)
        };
        let secure = || match &self.certificates {
            Some(file) => read_certificates(file)
                .and_then(|trusted| Ok(builder().tls_certs_only(trusted).build()?))
                .with_context(|| format!("cannot use NIX_SSL_CERT_FILE, {}", file.display())),
            None => builder()
                .build()
                .context("cannot set up HTTPS; are the system's CA certificates installed?"),
        };
        let slot = &self.inner[usize::from(route.is_https)][usize::from(route.has_credentials)];
        let built = slot.get_or_init(|| {
            if route.is_https {
                secure()
            } else {
                Ok(builder().tls_certs_only([]).build()?)
            }
        });
        built.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Requests `url` and hands the response to `read`; the two are retried together.
    pub fn get<T>(
        &self,
        url: &Url,
        purpose: Purpose,
        mut read: impl FnMut(Response) -> Result<T, Failure>,
    ) -> Result<T> {
        retry(&|| 0, || {
            read(self.send(url, purpose, &HeaderMap::new())?)
        })
        .with_context(|| cannot_get(url))
    }

    /// One attempt.
    pub fn send(
        &self,
        url: &Url,
        purpose: Purpose,
        headers: &HeaderMap,
    ) -> Result<Response, Failure> {
        let route = Route {
            is_https: url.scheme() != "http",
            has_credentials: purpose == Purpose::Api || shown(url) != *url,
        };
        let client = self.inner(route).map_err(Failure::Permanent)?;
        let mut request = client.get(url.clone()).headers(headers.clone());
        let token = self
            .authorization
            .as_ref()
            .filter(|_| purpose == Purpose::Api);
        if purpose == Purpose::Api {
            request = request.header(header::ACCEPT, "application/vnd.github+json");
        }
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, token);
        }
        let response = request.send().map_err(|error| {
            if error.is_redirect() {
                Failure::Permanent(error.without_url().into())
            } else {
                Failure::transient(error.without_url())
            }
        })?;
        let status = response.status();
        if headers.contains_key(header::RANGE)
            && matches!(
                status,
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE
            )
        {
            return Ok(response);
        }
        let location = header_text(&response, "location").filter(|_| status.is_redirection());
        let next = location.and_then(|location| response.url().join(location).ok());
        match next.map(|next| shown(&next)) {
            Some(next) if purpose == Purpose::Api && next.origin() != url.origin() => Err(
                Failure::Permanent(anyhow!("it redirects to another origin, {next}")),
            ),
            // The policy has stopped here. The next client has certificates, or no credentials.
            Some(next) if route.must_stop(url, &next) => self.send(&next, purpose, headers),
            _ => accept(response, token.is_some()),
        }
    }
}

fn read_certificates(file: &Path) -> Result<Vec<Certificate>> {
    let certificates = Certificate::from_pem_bundle(&std::fs::read(file)?)?;
    ensure!(!certificates.is_empty(), "it holds no certificate");
    Ok(certificates)
}

pub fn header_text<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

fn accept(response: Response, sent_token: bool) -> Result<Response, Failure> {
    let status = response.status();
    if status == StatusCode::OK {
        return Ok(response);
    }
    if status == StatusCode::UNAUTHORIZED {
        return Err(Failure::Permanent(anyhow!(
            "HTTP {status}; is GITHUB_TOKEN valid?"
        )));
    }
    if matches!(
        status,
        StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS
    ) {
        let seconds = |name| {
            header_text(&response, name)
                .and_then(|text| text.trim().parse().ok())
                .map(Duration::from_secs)
        };
        let spent = header_text(&response, "x-ratelimit-remaining") == Some("0");
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let pause = seconds("retry-after").or(seconds("x-ratelimit-reset")
            .filter(|_| spent)
            .map(|reset| reset.saturating_sub(now)));
        if let Some(pause) = pause.filter(|pause| *pause <= LONGEST_PAUSE) {
            return Err(Failure::Transient(
                RateLimited(status).into(),
                Some(pause.max(FIRST_PAUSE)),
            ));
        }
        let reason = reason_in(response);
        // GitHub's secondary limits may come without any header.
        if spent || pause.is_some() || reason.to_lowercase().contains("rate limit") {
            return Err(Failure::Permanent(RateLimited(status).into()));
        }
        if sent_token && status == StatusCode::FORBIDDEN {
            return Err(Failure::Permanent(TokenRefused(reason).into()));
        }
    }
    if status == StatusCode::TOO_MANY_REQUESTS {
        return Err(Failure::transient(RateLimited(status)));
    }
    if is_transient(status.as_u16()) {
        return Err(Failure::transient(anyhow!("HTTP {status}")));
    }
    if matches!(status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) {
        return Err(Failure::Permanent(Absent(status).into()));
    }
    Err(Failure::Permanent(anyhow!("HTTP {status}")))
}

/// The `message` of GitHub's JSON, or else the start of the body.
fn reason_in(response: Response) -> String {
    #[derive(serde::Deserialize)]
    struct Refusal {
        message: String,
    }
    let body = std::io::read_to_string(response.take(4096)).unwrap_or_default();
    serde_json::from_str(&body)
        .map_or_else(|_| body.trim().to_owned(), |Refusal { message }| message)
}
