//! The things that `update` can move, whichever way a tree stores them.

use anyhow::{Result, bail};

use super::Tag;
use crate::model::pins_file::StoredPin;
use crate::model::{Method, Origin, Package, Repo, Scope, Source, Traced, is_placeholder};
use crate::read::Tree;
use crate::text::did_you_mean;

pub struct Pin<'s> {
    pub name: String,
    /// The packages whose own source this is.
    pub packages: Vec<&'s Package>,
    /// The packages that read it besides their own source.
    pub also_read_by: Vec<&'s str>,
    pub repo: &'s Repo,
    pub rev: &'s Traced,
    pub tag: Option<Tag>,
    pub method: &'s Method,
    pub home: PinHome<'s>,
    /// Where Nix finds this source in the scope.
    pub attr_path: Option<Vec<String>>,
    /// Whether it is written in a recipe of another scope, which this one only calls.
    pub is_borrowed: bool,
}

pub enum PinHome<'s> {
    Json(&'s StoredPin),
    Inline(&'s Source),
}

impl<'s> Pin<'s> {
    fn new(
        name: &str,
        origin: &'s Origin,
        home: PinHome<'s>,
        attr_path: Option<Vec<String>>,
    ) -> Option<Self> {
        let Origin::GitHub { repo, rev, method } = origin else {
            return None;
        };
        let tag = Tag::parse(&rev.text);
        Some(Self {
            name: name.to_owned(),
            packages: Vec::new(),
            also_read_by: Vec::new(),
            repo,
            rev,
            tag,
            method,
            home,
            attr_path,
            is_borrowed: false,
        })
    }

    /// A placeholder counts as none.
    pub fn hash(&self) -> Option<&'s str> {
        let hash = match self.home {
            PinHome::Json(stored) => stored.hash.as_deref(),
            PinHome::Inline(source) => source.hash.as_ref().ok().map(|hash| hash.text.as_str()),
        };
        hash.filter(|hash| !is_placeholder(hash))
    }

    pub fn recorded_commit(&self) -> Option<&'s str> {
        match self.home {
            PinHome::Json(stored) => stored.commit.as_deref(),
            PinHome::Inline(_) => None,
        }
    }

    /// Every place that states the version of what this pin fetches.
    pub fn versions(&self) -> Vec<Traced> {
        match self.home {
            PinHome::Json(stored) => {
                vec![Traced::untraced(stored.version.as_deref().unwrap_or(""))]
            }
            PinHome::Inline(_) => self
                .packages
                .iter()
                .filter_map(|package| package.known_version().cloned())
                .collect(),
        }
    }

    pub fn holds(&self, source: &Source) -> bool {
        match self.home {
            PinHome::Json(_) => source.pin.as_deref() == Some(&self.name),
            PinHome::Inline(own) => own.is_same(source),
        }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.packages.iter().any(|package| package.name == name)
    }

    /// Whether this is a second source whose revision is made from the same text as `leader`'s.
    pub fn follows(&self, leader: &Pin<'_>) -> bool {
        self.is_second_source()
            && self
                .rev
                .places()
                .any(|own| leader.rev.places().any(|place| place == own))
    }

    pub fn is_among(&self, pins: &[&Pin<'_>]) -> bool {
        pins.iter().any(|other| other.name == self.name)
    }

    pub fn is_second_source(&self) -> bool {
        self.packages.is_empty() && !self.also_read_by.is_empty()
    }
}

pub fn collect<'s>(tree: &'s Tree, scope: &'s Scope) -> Vec<Pin<'s>> {
    let stored = tree.pins.iter().flat_map(|file| &file.pins);
    let mut pins: Vec<Pin<'s>> = stored
        .filter_map(|(name, pin)| {
            Pin::new(
                name,
                &pin.origin,
                PinHome::Json(pin),
                Some(vec!["sources".to_owned(), name.clone()]),
            )
        })
        .collect();

    let own = scope
        .packages
        .iter()
        .filter_map(|package| Some((package, package.known_source()?, true)));
    let extra = scope.packages.iter().flat_map(|package| {
        package
            .extra_sources
            .iter()
            .map(move |source| (package, source, false))
    });
    for (package, source, is_own) in own.chain(extra) {
        if !pins.iter().any(|pin| pin.holds(source)) {
            pins.extend(inline_pin(package, source, is_own));
        }
        match pins.iter_mut().find(|pin| pin.holds(source)) {
            Some(pin) if is_own => pin.packages.push(package),
            Some(pin) if package.alias_of.is_none() => pin.also_read_by.push(&package.name),
            _ => {}
        }
    }
    for pin in &mut pins {
        let is_elsewhere = |package: &Package| {
            package
                .file
                .as_ref()
                .is_some_and(|file| !file.starts_with(&tree.root))
        };
        let reader = writer_of(pin).or_else(|| scope.package(pin.also_read_by.first()?));
        pin.is_borrowed =
            matches!(pin.home, PinHome::Inline(_)) && reader.is_some_and(is_elsewhere);
        if let (PinHome::Inline(_), Some(package)) = (&pin.home, writer_of(pin)) {
            pin.name = package.name.clone();
        }
    }
    pins.sort_by(|a, b| a.name.cmp(&b.name));
    pins
}

fn inline_pin<'s>(package: &Package, source: &'s Source, is_own: bool) -> Option<Pin<'s>> {
    let origin = source.origin.as_ref().ok()?;
    let attr_path = source
        .attr_path
        .as_ref()
        .map(|path| [std::slice::from_ref(&package.name), path].concat());
    let mut pin = Pin::new(&package.name, origin, PinHome::Inline(source), attr_path)?;
    if !is_own {
        pin.name = format!("{}.{}", package.name, pin.repo.name);
    }
    Some(pin)
}

/// Of the packages that share an inline source, the one whose recipe spells it out.
fn writer_of<'s>(pin: &Pin<'s>) -> Option<&'s Package> {
    let written_in = |package: &Package| {
        pin.rev
            .literals
            .iter()
            .any(|(_, literal)| package.file.as_ref() == Some(&literal.file.path))
    };
    pin.packages.iter().copied().min_by_key(|package| {
        (
            package.alias_of.is_some(),
            !written_in(package),
            package.name.len(),
        )
    })
}

/// The pin of this name, or that of the package or alias of this name. The error says why there is none.
pub fn find<'s>(
    tree: &Tree,
    scope: &Scope,
    pins: &'s [Pin<'s>],
    name: &str,
) -> Result<&'s Pin<'s>> {
    let package = scope.package(name);
    let owner = package.and_then(|package| package.alias_of.as_deref());
    for candidate in [Some(name), owner].into_iter().flatten() {
        if let Some(pin) = pins.iter().find(|pin| pin.answers_to(candidate)) {
            return Ok(pin);
        }
    }
    let origin = match (
        tree.stored_pin(name),
        package.map(|package| &package.source),
    ) {
        (Some(stored), _) => Ok(Some(&stored.origin)),
        (None, Some(Ok(source))) => source
            .as_ref()
            .map(|source| source.origin.as_ref())
            .transpose(),
        (None, Some(Err(fault))) => Err(fault),
        (None, None) => {
            let packages = scope.packages.iter().map(|package| package.name.as_str());
            let names = packages.chain(pins.iter().map(|pin| pin.name.as_str()));
            bail!(
                "the scope has no package `{name}`{}",
                did_you_mean(name, names)
            )
        }
    };
    match origin {
        Ok(Some(Origin::Url(url))) => {
            bail!("`{name}` comes from {url}, which has no tags to follow; edit its pin by hand")
        }
        Ok(_) => bail!("`{name}` has no source on GitHub"),
        Err(fault) => bail!(
            "the source of `{name}` is unknown at {}: {}",
            fault.location,
            fault.message
        ),
    }
}
