//! What moving the SDK's pin, the tarballs and the wheels have in common.

use anyhow::Result;

use crate::binaries::{Channel, versions};
use crate::read::Tree;
use crate::release::Request;

/// Which of AMD's download pages to read.
#[derive(Clone, Default)]
pub struct DownloadSite {
    pub channel: Option<Channel>,
    pub mirror: Option<reqwest::Url>,
}

/// What the user asks of AMD's download pages.
pub struct DownloadQuery {
    pub version: Option<String>,
    /// As asked, or as the version tells.
    pub channel: Option<Channel>,
    /// As asked, or as `scope.toml` has it.
    pub max_major: Option<u64>,
    /// In place of the channel's own address.
    pub mirror: Option<String>,
}

impl DownloadQuery {
    pub fn new(tree: Option<&Tree>, request: &Request, site: &DownloadSite) -> Result<Self> {
        let version = request
            .to
            .as_deref()
            .map(versions::spelled_out)
            .transpose()?;
        Ok(Self {
            channel: site.channel.or(version.as_deref().map(Channel::of)),
            version,
            max_major: request
                .max_major
                .or_else(|| tree?.release_settings()?.max_major),
            mirror: site
                .mirror
                .as_ref()
                .map(|url| url.as_str().trim_end_matches('/').to_owned()),
        })
    }

    pub fn base_url(&self, channel: Channel) -> String {
        self.mirror.clone().unwrap_or_else(|| channel.url())
    }
}
