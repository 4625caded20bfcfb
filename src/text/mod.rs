//! Files as text: reading them, pointing into them and changing byte ranges.

mod edit;
mod fault;
mod file;
mod quote;
mod table;
pub mod units;
mod words;

pub use edit::{Change, Edit, changes_from_edits};
pub use fault::{Fault, Faults};
pub use file::{BOM, Location, SourceFile};
pub use quote::{markdown_block, markdown_code, nix_attr, nix_list, nix_string, shell_word};
pub use table::read_rows;
pub use words::{bar, count, did_you_mean};
