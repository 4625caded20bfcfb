//! How a revision of a repository becomes the bytes that are hashed.
//!
//! Other code asks a `Method` its questions, so that a new transport is answered for here alone.

use strum::{EnumIter, IntoStaticStr};

use super::{Cone, Revision};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    pub transport: Transport,
    /// Whether the revision is asked for as `refs/tags/…`.
    pub full_ref: bool,
    pub nix_only: Vec<FetchArgument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    Git {
        sparse_checkout: Vec<String>,
        submodules: bool,
    },
    /// `unpack`: the tree inside is hashed, and not the file.
    Archive {
        unpack: bool,
    },
    Asset {
        name: String,
        unpack: bool,
    },
}

/// An argument of a fetcher that only Nix can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum FetchOption {
    DeepClone,
    #[strum(serialize = "fetchLFS")]
    FetchLfs,
    FetchTags,
    LeaveDotGit,
    NonConeMode,
    PostCheckout,
    PostFetch,
    PreFetch,
    RootDir,
    Executable,
    /// The one that counts when it is off.
    StripRoot,
    /// One that we do not know. Its name is in the argument's text.
    Other,
}

impl FetchOption {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FetchArgument {
    pub option: FetchOption,
    /// Empty unless it is a string. What only Nix knows of that is left out.
    pub text: String,
}

/// What packages of one revision must agree on to share one tree on disk.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Container<'m> {
    Checkout,
    Archive,
    Asset(&'m str),
}

impl Method {
    pub fn container(&self) -> Container<'_> {
        match &self.transport {
            Transport::Git { .. } => Container::Checkout,
            Transport::Archive { .. } => Container::Archive,
            Transport::Asset { name, .. } => Container::Asset(name),
        }
    }

    pub fn uses_git(&self) -> bool {
        self.container() == Container::Checkout
    }

    pub fn asset(&self) -> Option<&str> {
        match self.container() {
            Container::Asset(name) => Some(name),
            Container::Checkout | Container::Archive => None,
        }
    }

    /// Whether the hash is that of a file, and not of a tree.
    pub fn is_packed(&self) -> bool {
        match self.transport {
            Transport::Git { .. } => false,
            Transport::Archive { unpack } | Transport::Asset { unpack, .. } => !unpack,
        }
    }

    pub fn is_packed_archive(&self) -> bool {
        self.container() == Container::Archive && self.is_packed()
    }

    /// Whether the source is the repository's own files, or a part of them.
    pub fn is_tree_of_repository(&self) -> bool {
        self.asset().is_none() && !self.is_packed()
    }

    pub fn sparse_checkout(&self) -> &[String] {
        match &self.transport {
            Transport::Git {
                sparse_checkout, ..
            } => sparse_checkout,
            Transport::Archive { .. } | Transport::Asset { .. } => &[],
        }
    }

    pub fn cone(&self) -> Cone {
        Cone::new(self.sparse_checkout())
    }

    pub fn has_submodules(&self) -> bool {
        matches!(
            self.transport,
            Transport::Git {
                submodules: true,
                ..
            }
        )
    }

    /// The sparse paths or the asset that it takes of a release. Empty if it takes the whole.
    pub fn parts(&self) -> Vec<&str> {
        let paths = self.sparse_checkout().iter().map(String::as_str);
        paths.chain(self.asset()).collect()
    }

    /// What nixpkgs' fetcher asks for, below GitHub's address.
    pub fn url_path(&self, revision: &Revision) -> String {
        let Revision { repo, rev, .. } = revision;
        match self.container() {
            Container::Checkout => format!("{repo}.git"),
            Container::Archive if self.full_ref => {
                format!("{repo}/archive/{}.tar.gz", revision.git_ref())
            }
            Container::Archive => format!("{repo}/archive/{rev}.tar.gz"),
            Container::Asset(name) => format!("{repo}/releases/download/{rev}/{name}"),
        }
    }

    pub fn has(&self, option: FetchOption) -> bool {
        self.nix_only
            .iter()
            .any(|argument| argument.option == option)
    }

    /// What keeps the source from being hashed without Nix, if anything does.
    pub fn need_of_nix(&self) -> Option<String> {
        let is_plain_tar = |name: &&str| {
            [".tar.gz", ".tgz", ".tar"]
                .iter()
                .any(|ending| name.ends_with(ending))
        };
        let odd_asset = self
            .asset()
            .filter(|name| !self.is_packed() && !is_plain_tar(name));
        let options = self.nix_only.iter().map(|argument| match argument.option {
            FetchOption::Other => &argument.text,
            option => option.name(),
        });
        let mut reasons: Vec<&str> = options.collect();
        reasons.extend(odd_asset);
        (!reasons.is_empty()).then(|| reasons.join(", "))
    }
}
