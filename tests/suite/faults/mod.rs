//! Bad input, and machines and servers that fail.

pub mod bad_input;
pub mod interruptions;
pub mod network;
pub mod odd_files;
pub mod odd_text;
pub mod retries;
pub mod surroundings;

modules! {
    bad_input,
    interruptions,
    network,
    odd_files,
    odd_text,
    retries,
    surroundings,
}
