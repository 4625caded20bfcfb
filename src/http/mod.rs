//! HTTP: requests, retries and downloads that resume.

pub mod client;
pub mod resume;
