//! Builtins that read files, JSON and TOML. Strings keep their place in the file.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::path;
use crate::nix::eval::LiteralStart;
use crate::nix::eval::{Lazy, Machine, Outcome, Piece, Value};
use crate::text::{Fault, SourceFile};

pub fn read_file<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let file = m.read_file(path(m, a[0])?)?;
    Ok(Value::Str(m.piece(Piece::Known {
        text: &file.text,
        origin: LiteralStart::verbatim(file, 0),
    })))
}

pub fn read_dir<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let directory = path(m, a[0])?;
    let failed = |error| {
        let context = format!("cannot read {}", directory.display());
        m.unreadable(directory, &anyhow::Error::new(error).context(context))
    };
    let mut entries = Vec::new();
    for entry in directory.read_dir().map_err(failed)? {
        m.spend(100)?;
        let entry = entry.map_err(failed)?;
        let kind = match entry.file_type().map_err(failed)? {
            kind if kind.is_dir() => "directory",
            kind if kind.is_file() => "regular",
            kind if kind.is_symlink() => "symlink",
            _ => "unknown",
        };
        entries.push((
            &*m.arena.alloc_str(&entry.file_name().to_string_lossy()),
            m.ready(m.new_str(kind)?),
        ));
    }
    m.new_attrs(entries)
}

/// A JSON or TOML text being read.
#[derive(Clone, Copy)]
struct Document<'m, 'a> {
    machine: &'m Machine<'a>,

    body: &'a str,
    /// Set when the text is a whole file.
    file: Option<&'a Arc<SourceFile>>,
}

impl<'m, 'a> Document<'m, 'a> {
    fn new(machine: &'m Machine<'a>, lazy: Lazy<'a>) -> Outcome<'a, Self> {
        let text = machine.str(lazy)?;
        machine.spend(text.len() / 4)?;
        let file = match machine.text(lazy)?.0 {
            [
                Piece::Known {
                    origin: Some(origin),
                    ..
                },
            ] if origin.start() == 0 && origin.file.text.len() == text.len() => Some(origin.file),
            _ => None,
        };
        Ok(Self {
            machine,
            body: text,
            file,
        })
    }

    /// `text` is a part of the body.
    fn literal(self, text: &'a str) -> Value<'a> {
        let origin = self.file.and_then(|file| {
            LiteralStart::verbatim(file, text.as_ptr().addr() - file.text.as_ptr().addr())
        });
        Value::Str(self.machine.piece(Piece::Known { text, origin }))
    }

    fn malformed(
        self,
        cause: &dyn fmt::Display,
        fault: impl FnOnce(&Arc<SourceFile>) -> Fault,
    ) -> Outcome<'a> {
        Err(self.file.map_or_else(
            || self.machine.error(cause),
            |file| self.machine.error_from(&fault(file)),
        ))
    }

    fn toml_table(self, table: &DeTable<'a>) -> Outcome<'a> {
        let m = self.machine;
        m.new_attrs(
            table
                .iter()
                .map(|(key, value)| (&*m.arena.alloc_str(key.get_ref()), self.toml_value(value)))
                .collect(),
        )
    }

    fn toml_value(self, value: &Spanned<DeValue<'a>>) -> Lazy<'a> {
        let m = self.machine;
        let inside = value.span().start + 1..value.span().end.saturating_sub(1);
        let out_of_range = || m.error("a number in the TOML text is out of range");
        m.settled(match value.get_ref() {
            DeValue::String(text) if self.body.get(inside.clone()) == Some(text) => {
                Ok(self.literal(&self.body[inside]))
            }
            DeValue::String(text) => m.new_str(text),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map(Value::Int)
                .map_err(|_| out_of_range()),
            DeValue::Float(number) => number
                .as_str()
                .parse()
                .map(Value::Float)
                .map_err(|_| out_of_range()),
            DeValue::Boolean(truth) => Ok(Value::Bool(*truth)),
            DeValue::Datetime(_) => Err(m.error("Nix reads no dates from TOML")),
            DeValue::Array(items) => m.new_list(
                &items
                    .iter()
                    .map(|item| self.toml_value(item))
                    .collect::<Vec<_>>(),
            ),
            DeValue::Table(table) => self.toml_table(table),
        })
    }
}

pub fn from_toml<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let document = Document::new(m, a[0])?;
    match DeTable::parse(document.body) {
        Ok(table) => document.toml_table(table.get_ref()),
        Err(error) => document.malformed(&error.message(), |file| Fault::from_toml(file, &error)),
    }
}

pub fn from_json<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let address = std::ptr::from_ref(m.str(a[0])?);
    if let Some(value) = m.json_values.borrow().get(&address) {
        return Ok(*value);
    }
    let document = Document::new(m, a[0])?;
    let mut reader = serde_json::Deserializer::from_str(document.body);
    let value = document
        .deserialize(&mut reader)
        .and_then(|outcome| reader.end().map(|()| outcome))
        .unwrap_or_else(|error| {
            document.malformed(&error, |file| Fault::from_json(file, &error))
        })?;
    m.json_values.borrow_mut().insert(address, value);
    Ok(value)
}

impl<'a> DeserializeSeed<'a> for Document<'_, 'a> {
    type Value = Outcome<'a>;

    fn deserialize<D: de::Deserializer<'a>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Document<'_, 'a> {
    type Value = Outcome<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Ok(Value::Null))
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Self::Value, E> {
        Ok(Ok(Value::Bool(truth)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Ok(Value::Int(number)))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_i64(
            number
                .try_into()
                .map_err(|_| E::custom("the number is out of range"))?,
        )
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Ok(Value::Float(number)))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
        Ok(Ok(self.literal(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(self.machine.new_str(text))
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut sequence: S) -> Result<Self::Value, S::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self)? {
            items.push(self.machine.settled(item));
        }
        Ok(self.machine.new_list(&items))
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            entries.push((
                &*self.machine.arena.alloc_str(&key),
                self.machine.settled(map.next_value_seed(self)?),
            ));
        }
        // In JSON the last of two equal keys wins.
        entries.reverse();
        Ok(self.machine.new_attrs(entries))
    }
}
