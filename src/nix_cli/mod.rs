//! Running Nix itself: for what our evaluator cannot tell, and to build.

mod inherited;
pub mod instantiate;
pub mod jobs;
pub mod nix;
pub mod realise;
pub mod scope_copy;
pub mod store;
