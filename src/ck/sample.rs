//! The passes of the bundled figures that were measured.

use anyhow::Result;

use super::cost::{Basis, ClangPass, Cost};
use crate::text::{SourceFile, read_rows};

pub struct MeasuredPass {
    pub target: String,
    pub file: String,
    pub pass: ClangPass,
    pub cost: Cost,
}

pub fn bundled_sample() -> Result<Vec<MeasuredPass>> {
    let file = SourceFile::new("<bundled>/passes.csv", include_str!("data/passes.csv"));
    read_rows(&file, &[], |row| {
        let pass = match row.text("pass")? {
            name if name == ClangPass::Host.measured_for() => ClangPass::Host,
            gpu => ClangPass::for_gpu(gpu),
        };
        Ok(MeasuredPass {
            target: row.text("target")?.to_owned(),
            file: row.text("object")?.to_owned(),
            pass,
            cost: Cost {
                seconds: row.number("cpu_seconds")?,
                mib: row.number("peak_mib")? as u64,
                bytes: row.optional_number("object_bytes")?.unwrap_or(0.0),
                basis: if row.flag("complete")? == Some(false) {
                    Basis::LowerBound
                } else {
                    Basis::Measured
                },
            },
        })
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::ck::known::{KnownObject, KnownObjects};

    #[test]
    fn every_measured_object_is_known_or_generated() {
        let known = KnownObjects::bundled().unwrap();
        for own in bundled_sample().unwrap() {
            let stands_for_it = |object: &KnownObject| {
                object.target == own.target && (object.file == own.file || object.copies > 1)
            };
            assert!(known.all.iter().any(stands_for_it), "{}", own.file);
        }
    }

    #[test]
    fn every_target_was_measured_for_each_of_its_gpus() {
        let (known, sample) = (KnownObjects::bundled().unwrap(), bundled_sample().unwrap());
        let mut lacking = BTreeSet::new();
        for object in &known.all {
            for pass in ClangPass::ALL {
                let gpu = pass.measured_for();
                let is_compiled = pass == ClangPass::Host
                    || object.only_for.is_empty()
                    || object.only_for.iter().any(|start| gpu.starts_with(start));
                let is_of_it = |own: &MeasuredPass| own.target == object.target && own.pass == pass;
                if is_compiled && !sample.iter().any(is_of_it) {
                    lacking.insert((&object.target, gpu));
                }
            }
        }
        assert_eq!(lacking, BTreeSet::new());
    }
}
