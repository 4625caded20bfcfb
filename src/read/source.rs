//! Reads a fetcher's arguments.

use strum::IntoEnumIterator;

use super::literals::push_verbatim;
use super::reader::Reader;
use crate::model::{
    FetchArgument, FetchOption, Method, Origin, Outline, Repo, Source, Traced, Transport, is_commit,
};
use crate::nix::eval::{Attrs, Lazy, Machine, Outcome, Piece, Value};

const TAG_REFS: &str = "refs/tags/";
const GITHUB: &str = "https://github.com/";
/// With any of these `fetchFromGitHub` uses git.
const GIT_ARGUMENTS: [&str; 8] = [
    "deepClone",
    "fetchLFS",
    "fetchSubmodules",
    "forceFetchGit",
    "leaveDotGit",
    "postCheckout",
    "rootDir",
    "sparseCheckout",
];

/// They say what is fetched, or change nothing of the result. `compiler` is the prelude's.
const KNOWN_ARGUMENTS: [&str; 22] = [
    "branchName",
    "compiler",
    "curlOpts",
    "curlOptsList",
    "githubBase",
    "hash",
    "name",
    "nativeBuildInputs",
    "netrcImpureEnvVars",
    "netrcPhase",
    "owner",
    "pname",
    "preferLocalBuild",
    "private",
    "repo",
    "rev",
    "sha256",
    "tag",
    "url",
    "urls",
    "varPrefix",
    "version",
];

pub fn traced<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Outcome<'a, Traced> {
    let mut traced = Traced::default();
    for piece in machine.text(lazy)?.0 {
        match *piece {
            Piece::Hole(unknown) => return Err(unknown),
            Piece::Known { text, origin } => push_verbatim(&mut traced, text, origin),
        }
    }
    Ok(traced)
}

pub fn read_source<'a>(reader: &mut Reader<'_, 'a>, source: Attrs<'a>) -> Source {
    let machine = reader.machine;
    let arguments = machine
        .require(source, "__inputs")
        .and_then(|inputs| machine.attrs(inputs))
        .map(|attrs| Arguments { machine, attrs });
    let fetcher = machine
        .require(source, "__fetcher")
        .and_then(|name| machine.str(name));
    let origin = reader.known(arguments.and_then(|arguments| arguments.origin(fetcher?)));
    Source {
        outline: match &origin {
            Ok(Origin::GitHub { repo, rev, method }) => Outline {
                owner: Some(repo.owner.clone()),
                repo: Some(repo.name.clone()),
                rev: Some(rev.text.clone()),
                sparse_checkout: Some(method.sparse_checkout().to_vec()),
                submodules: method.has_submodules(),
            },
            _ => arguments
                .and_then(|arguments| Ok(arguments.outline(fetcher?)))
                .unwrap_or_default(),
        },
        pin: source
            .known("rocmPin")
            .and_then(|pin| machine.str(pin).ok())
            .map(str::to_owned),
        origin,
        hash: reader.known(arguments.and_then(Arguments::hash)),
        attr_path: None,
    }
}

struct WrittenRevision {
    /// Without `refs/tags/`.
    rev: Traced,
    full_ref: bool,
}

impl WrittenRevision {
    fn of_rev(rev: Traced) -> Self {
        let tag = rev.without_prefix(TAG_REFS);
        Self {
            full_ref: tag.is_some(),
            rev: tag.unwrap_or(rev),
        }
    }
}

#[derive(Clone, Copy)]
struct Arguments<'m, 'a> {
    machine: &'m Machine<'a>,
    attrs: Attrs<'a>,
}

impl<'a> Arguments<'_, 'a> {
    /// The argument, unless it is absent, null, false or empty.
    fn given(self, name: &str) -> Outcome<'a, Option<Lazy<'a>>> {
        let Some(lazy) = self.machine.lookup(self.attrs, name)? else {
            return Ok(None);
        };
        let unset = match self.machine.force(lazy)? {
            Value::Null | Value::Bool(false) | Value::List([]) => true,
            Value::Str(text) => self.machine.flatten(text).is_ok_and(str::is_empty),
            _ => false,
        };
        Ok((!unset).then_some(lazy))
    }

    fn string(self, name: &str) -> Outcome<'a, Traced> {
        traced(self.machine, self.machine.require(self.attrs, name)?)
    }

    fn is_false(self, name: &str) -> Outcome<'a, bool> {
        let value = self
            .machine
            .lookup(self.attrs, name)?
            .map(|lazy| self.machine.force(lazy))
            .transpose()?;
        Ok(matches!(value, Some(Value::Bool(false))))
    }

    fn hash(self) -> Outcome<'a, Traced> {
        match ["hash", "sha256"]
            .into_iter()
            .find(|name| self.attrs.known(name).is_some())
        {
            Some(name) => self.string(name),
            None => Err(self.machine.outside("the source has no `hash`")),
        }
    }

    fn origin_of_fetch_from_github(self) -> Outcome<'a, Origin> {
        let repo = Repo {
            owner: self.string("owner")?.text,
            name: self.string("repo")?.text,
        };
        if let Some(base) = self.given("githubBase")? {
            let host = self.machine.str(base)?;
            if host != "github.com" {
                return Ok(Origin::Url(format!("https://{host}/{repo}")));
            }
        }
        let mut transport = Transport::Archive { unpack: true };
        for name in GIT_ARGUMENTS {
            if self.given(name)?.is_some() {
                transport = self.git(self.given("fetchSubmodules")?.is_some())?;
                break;
            }
        }
        self.github(repo, self.revision()?, transport)
    }

    fn origin(self, fetcher: &str) -> Outcome<'a, Origin> {
        if fetcher == "fetchFromGitHub" {
            return self.origin_of_fetch_from_github();
        }
        let url = match self.given("urls")? {
            Some(urls) => traced(self.machine, self.machine.list(urls)?[0])?,
            None => self.string("url")?,
        };
        let Some((repo, below)) = split_github_url(&url) else {
            return Ok(Origin::Url(url.text));
        };
        if fetcher == "fetchgit" {
            return self.github(
                repo,
                self.revision()?,
                self.git(self.has_submodules(fetcher)?)?,
            );
        }
        match download_below_repo(&below, fetcher == "fetchzip") {
            Some((rev, transport)) => self.github(repo, WrittenRevision::of_rev(rev), transport),
            None => Ok(Origin::Url(url.text)),
        }
    }

    fn revision(self) -> Outcome<'a, WrittenRevision> {
        if self.given("tag")?.is_none() {
            return Ok(WrittenRevision::of_rev(self.string("rev")?));
        }
        Ok(WrittenRevision {
            full_ref: true,
            ..WrittenRevision::of_rev(self.string("tag")?)
        })
    }

    fn has_submodules(self, fetcher: &str) -> Outcome<'a, bool> {
        match fetcher {
            "fetchgit" => Ok(!self.is_false("fetchSubmodules")?),
            _ => Ok(self.given("fetchSubmodules")?.is_some()),
        }
    }

    fn outline(self, fetcher: &str) -> Outline {
        let text = |name| self.string(name).ok().map(|value| value.text);
        let rev = self.revision().ok().map(|revision| revision.rev.text);
        Outline {
            owner: text("owner"),
            repo: text("repo"),
            rev,
            sparse_checkout: self.sparse_checkout().ok(),
            submodules: self.has_submodules(fetcher).unwrap_or(false),
        }
    }

    fn git(self, submodules: bool) -> Outcome<'a, Transport> {
        Ok(Transport::Git {
            sparse_checkout: self.sparse_checkout()?,
            submodules,
        })
    }

    fn sparse_checkout(self) -> Outcome<'a, Vec<String>> {
        let paths = self
            .given("sparseCheckout")?
            .map(|paths| self.machine.list(paths))
            .transpose()?;
        paths
            .unwrap_or_default()
            .iter()
            .map(|path| self.machine.str(path).map(str::to_owned))
            .collect()
    }

    fn github(
        self,
        repo: Repo,
        revision: WrittenRevision,
        transport: Transport,
    ) -> Outcome<'a, Origin> {
        let mut nix_only = self.unknown_arguments();
        for option in FetchOption::iter() {
            let text = match option {
                FetchOption::StripRoot => self.is_false(option.name())?.then(String::new),
                _ => self
                    .given(option.name())?
                    .map(|lazy| known_text(self.machine, lazy)),
            };
            nix_only.extend(text.map(|text| FetchArgument { option, text }));
        }
        let WrittenRevision { rev, full_ref } = revision;
        Ok(Origin::GitHub {
            repo,
            rev,
            method: Method {
                transport,
                full_ref,
                nix_only,
            },
        })
    }

    /// Those that we neither act on nor know to be harmless.
    fn unknown_arguments(self) -> Vec<FetchArgument> {
        let is_known = |name: &str| {
            KNOWN_ARGUMENTS.contains(&name)
                || GIT_ARGUMENTS.contains(&name)
                || FetchOption::iter().any(|option| option.name() == name)
        };
        let names = self
            .attrs
            .entries
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| !is_known(name));
        names
            .map(|name| FetchArgument {
                option: FetchOption::Other,
                text: name.to_owned(),
            })
            .collect()
    }
}

/// Of a string, without what only Nix knows. Empty for any other value.
pub fn known_text<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> String {
    let pieces = machine.text(lazy).map_or(&[][..], |text| text.0);
    let known = pieces.iter().filter_map(|piece| {
        if let Piece::Known { text, .. } = piece {
            Some(*text)
        } else {
            None
        }
    });
    known.collect()
}

/// The repository, and the rest of the URL below it.
fn split_github_url(url: &Traced) -> Option<(Repo, Traced)> {
    let mut segments = url.text.strip_prefix(GITHUB)?.splitn(3, '/');
    let (owner, name, below) = (
        segments.next()?,
        segments.next()?,
        segments.next().unwrap_or(""),
    );
    let repo = Repo {
        owner: owner.to_owned(),
        name: name.strip_suffix(".git").unwrap_or(name).to_owned(),
    };
    Some((
        repo,
        url.slice(url.text.len() - below.len()..url.text.len()),
    ))
}

/// GitHub takes any name after a revision, as in `rocm-7.2/half-7.2`. But `release/7.2` is one revision.
fn without_file_name(path: &str) -> &str {
    let names_revision = |start: &&str| {
        let last = start.rsplit('/').next().unwrap_or(start);
        is_commit(last) || (last.contains('.') && last.ends_with(|end: char| end.is_ascii_digit()))
    };
    let start = path.rsplit_once('/').map(|(start, _)| start);
    start.filter(names_revision).unwrap_or(path)
}

fn download_below_repo(below: &Traced, unpack: bool) -> Option<(Traced, Transport)> {
    if let Some(file) = below.without_prefix("archive/") {
        // Unpacked, both kinds of archive are the same tree.
        let as_zip = file.text.strip_suffix(".zip").filter(|_| unpack);
        let rev = without_file_name(file.text.strip_suffix(".tar.gz").or(as_zip)?);
        return Some((file.slice(0..rev.len()), Transport::Archive { unpack }));
    }
    let file = below.without_prefix("releases/download/")?;
    let (tag, name) = file.text.rsplit_once('/')?;
    Some((
        file.slice(0..tag.len()),
        Transport::Asset {
            name: name.to_owned(),
            unpack,
        },
    ))
}
