//! Tensile's MessagePack `.dat` files: an index, and the solution files that it names.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

/// The further ending of a file that is a zlib stream.
pub const COMPRESSED: &str = "zlib";
const MAX_FILE_MIB: u64 = 256;
/// Each solution that an index names adds to the nesting, but a real one stays far below this.
const MAX_DEPTH: usize = 400;

/// What a file needs beside it.
#[derive(Default)]
pub struct Needs {
    /// Solution files that are loaded on demand, without their ending.
    pub placeholders: BTreeSet<String>,
    /// Its kernels that were compiled from HIP source are in a `.hsaco` file.
    pub source_kernels: bool,
    /// Those that were assembled are in a `.co` file.
    pub assembly_kernels: bool,
}

pub fn read(path: &Path) -> Result<Needs> {
    let metadata = path.metadata()?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_FILE_MIB << 20,
        "it is not a regular file of at most {MAX_FILE_MIB} MiB"
    );
    if path.extension().is_none_or(|ending| ending != COMPRESSED) {
        return parse(&std::fs::read(path)?);
    }
    let mut bytes = Vec::new();
    flate2::read::ZlibDecoder::new(File::open(path)?)
        .take((MAX_FILE_MIB << 20) + 1)
        .read_to_end(&mut bytes)
        .context("it is no whole zlib stream")?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_MIB << 20,
        "it unpacks to over {MAX_FILE_MIB} MiB"
    );
    parse(&bytes)
}

pub fn parse(bytes: &[u8]) -> Result<Needs> {
    let (mut needs, mut reader) = (
        Needs::default(),
        rmp_serde::Deserializer::from_read_ref(bytes),
    );
    reader.set_max_depth(MAX_DEPTH);
    let top = Walk(&mut needs)
        .deserialize(&mut reader)
        .context("it is no whole MessagePack file")?;
    ensure!(matches!(top, Seen::Map), "it is no Tensile library");
    Ok(needs)
}

/// Goes through a value without building it.
struct Walk<'n>(&'n mut Needs);

enum Seen<'d> {
    Text(&'d str),
    Flag(bool),
    Map,
    Other,
}

impl<'d> DeserializeSeed<'d> for Walk<'_> {
    type Value = Seen<'d>;

    fn deserialize<D: de::Deserializer<'d>>(self, reader: D) -> Result<Seen<'d>, D::Error> {
        reader.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Seen<'d>, E> {
            Ok(Seen::Other)
        })*
    };
}

impl<'d> Visitor<'d> for Walk<'_> {
    type Value = Seen<'d>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of a Tensile library")
    }

    pass_over!(
        visit_unit(),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_bytes(&[u8])
    );

    fn visit_bool<E>(self, flag: bool) -> Result<Seen<'d>, E> {
        Ok(Seen::Flag(flag))
    }

    fn visit_borrowed_str<E>(self, text: &'d str) -> Result<Seen<'d>, E> {
        Ok(Seen::Text(text))
    }

    fn visit_seq<S: SeqAccess<'d>>(self, mut items: S) -> Result<Seen<'d>, S::Error> {
        while items.next_element_seed(Walk(self.0))?.is_some() {}
        Ok(Seen::Other)
    }

    fn visit_map<M: MapAccess<'d>>(self, mut map: M) -> Result<Seen<'d>, M::Error> {
        let (mut is_placeholder, mut name) = (false, None);
        while let Some(key) = map.next_key_seed(Walk(self.0))? {
            match (key, map.next_value_seed(Walk(self.0))?) {
                (Seen::Text("type"), Seen::Text("Placeholder")) => is_placeholder = true,
                (Seen::Text("value"), Seen::Text(text)) => name = Some(text),
                (Seen::Text("sourceKernel"), Seen::Flag(true)) => self.0.source_kernels = true,
                (Seen::Text("sourceKernel"), Seen::Flag(false)) => self.0.assembly_kernels = true,
                _ => {}
            }
        }
        self.0
            .placeholders
            .extend(name.filter(|_| is_placeholder).map(str::to_owned));
        Ok(Seen::Map)
    }
}
