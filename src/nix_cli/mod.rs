//! Running Nix itself, for what our evaluator cannot tell.

mod inherited;
pub mod instantiate;
pub mod nix;
pub mod scope_copy;
