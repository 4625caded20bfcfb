//! Keeps the faults that reading meets.

use crate::model::Known;
use crate::nix::eval::{Cause, Machine, Outcome, Unknown};
use crate::text::Fault;

/// Turns evaluator outcomes into model values, and keeps the faults among them.
pub struct Reader<'m, 'a> {
    pub machine: &'m Machine<'a>,
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

fn record(unknown: &Unknown<'_>, list: &mut Vec<Fault>) {
    if unknown.cause == Cause::Error && !list.contains(&unknown.to_fault()) {
        list.push(unknown.to_fault());
    }
}

impl<'m, 'a> Reader<'m, 'a> {
    pub fn new(machine: &'m Machine<'a>) -> Self {
        Self {
            machine,
            faults: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn note(&mut self, unknown: &Unknown<'a>) {
        record(unknown, &mut self.faults);
    }

    pub fn warn(&mut self, unknown: &Unknown<'a>) {
        record(unknown, &mut self.warnings);
    }

    pub fn known<T>(&mut self, outcome: Outcome<'a, T>) -> Known<T> {
        outcome.map_err(|unknown| {
            self.note(unknown);
            unknown.to_fault()
        })
    }
}
