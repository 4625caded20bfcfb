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
}
