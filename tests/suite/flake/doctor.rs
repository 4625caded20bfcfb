//! The doctor, on made-up trees of /sys and on this host.

mod advice;
mod devices;
mod filters;
mod host;
mod memory;
mod report;

modules! { advice, devices, filters, memory, report }
