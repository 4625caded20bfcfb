//! The manual says what is true, and its commands work.

pub mod commands;
pub mod pages;

modules! {
    commands,
    pages,
}
