//! CSV as people save it: with a BOM, CRLF, blank rows, semicolons or tabs, and decimal commas.

use std::sync::Arc;

use anyhow::Result;
use csv::{Reader, ReaderBuilder, StringRecord, Trim};

use super::file::BOM;
use super::{Fault, SourceFile};

pub struct Row<'t> {
    file: &'t Arc<SourceFile>,
    columns: &'t [String],
    record: &'t StringRecord,
    offset: usize,
    file_has_decimal_commas: bool,
}

fn column_name(header: &str) -> String {
    header.to_lowercase().replace([' ', '-'], "_")
}

/// Calls `read` for each row. A repeated header, as in files that were joined, is skipped.
pub fn read_rows<T>(
    file: &Arc<SourceFile>,
    required: &[&str],
    mut read: impl FnMut(&Row<'_>) -> Result<T, Fault>,
) -> Result<Vec<T>> {
    let body = without_excels_hint(&file.text);
    let file_has_decimal_commas = has_decimal_commas(body);
    let mut reader = reader_of(body);

    let mut columns = Vec::new();
    let mut rows = Vec::new();
    let mut record = StringRecord::new();
    while reader.read_record(&mut record)? {
        // A record's position is before the blank lines above it.
        let position = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let from_row = body
            .get(position..)
            .unwrap_or("")
            .trim_start_matches(['\r', '\n']);
        let row = Row {
            file,
            columns: &columns,
            record: &record,
            offset: file.text.len() - from_row.len(),
            file_has_decimal_commas,
        };
        if record.iter().all(str::is_empty) {
            continue;
        }
        if columns.is_empty() {
            columns = row.as_header(required)?;
            continue;
        }
        row.check_length()?;
        if !row.repeats_header() {
            rows.push(read(&row)?);
        }
    }
    anyhow::ensure!(!columns.is_empty(), "{} is empty", file.path.display());
    Ok(rows)
}

fn reader_of(text: &str) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter_of(text))
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
}

fn has_decimal_commas(text: &str) -> bool {
    let is_such_number =
        |cell: &str| cell.contains(',') && cell.replace(',', ".").parse::<f64>().is_ok();
    reader_of(text)
        .records()
        .flatten()
        .any(|record| record.iter().any(is_such_number))
}

fn may_mark_thousands(mark: char, number: &str) -> bool {
    number.split_once(mark).is_some_and(|(whole, rest)| {
        rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0"
    })
}

fn without_excels_hint(text: &str) -> &str {
    match text.split_once('\n') {
        Some((first, rest)) if first.starts_with("sep=") => rest,
        _ => text,
    }
}

/// The one that the header has most of.
fn delimiter_of(text: &str) -> u8 {
    let header = text
        .split(['\r', '\n'])
        .find(|line| line.contains(char::is_alphabetic))
        .unwrap_or("");
    let count = |delimiter: &u8| header.bytes().filter(|byte| byte == delimiter).count();
    [b',', b';', b'\t']
        .into_iter()
        .max_by_key(count)
        .unwrap_or(b',')
}

impl Row<'_> {
    fn as_header(&self, required: &[&str]) -> Result<Vec<String>, Fault> {
        let names: Vec<String> = self.record.iter().map(column_name).collect();
        if let Some(missing) = required
            .iter()
            .find(|name| !names.iter().any(|own| own == *name))
        {
            let needed = required.join(", ");
            return Err(self.fault(format!(
                "there is no column `{missing}`; the file needs {needed}"
            )));
        }
        for (index, name) in names.iter().enumerate() {
            if !name.is_empty() && names[..index].contains(name) {
                return Err(self.fault(format!("there are two columns `{name}`")));
            }
        }
        Ok(names)
    }

    fn check_length(&self) -> Result<(), Fault> {
        let (cells, columns) = (self.record.len(), self.columns.len());
        let is_short = cells < self.columns.iter().filter(|name| !name.is_empty()).count();
        let is_long = self
            .record
            .iter()
            .skip(columns)
            .any(|cell| !cell.is_empty());
        if is_short || is_long {
            return Err(self.fault(format!(
                "this row has {cells} cells, but the header has {columns}"
            )));
        }
        Ok(())
    }

    /// Each file that was joined may bring its own byte order mark.
    fn repeats_header(&self) -> bool {
        let mut pairs = self.record.iter().zip(self.columns);
        pairs.all(|(cell, name)| column_name(cell.trim_start_matches(BOM)) == *name)
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        let rest = self.file.text.get(self.offset..).unwrap_or("");
        Fault::new(
            self.file
                .at(self.offset..self.offset + rest.find(['\r', '\n']).unwrap_or(rest.len())),
            message,
        )
    }

    /// `None` if the column is absent or the cell is empty.
    pub fn cell(&self, column: &str) -> Option<&str> {
        self.record
            .get(self.columns.iter().position(|name| name == column)?)
            .filter(|cell| !cell.is_empty())
    }

    pub fn text(&self, column: &str) -> Result<&str, Fault> {
        self.cell(column)
            .ok_or_else(|| self.fault(format!("`{column}` is empty")))
    }

    pub fn optional_number(&self, column: &str) -> Result<Option<f64>, Fault> {
        const LARGEST: f64 = 1e15;
        let Some(cell) = self.cell(column) else {
            return Ok(None);
        };
        let ambiguous = if may_mark_thousands(',', cell) {
            Some("comma")
        } else {
            (self.file_has_decimal_commas && may_mark_thousands('.', cell)).then_some("point")
        };
        if let Some(mark) = ambiguous {
            return Err(self.fault(format!(
                "in `{column}`, the {mark} of `{cell}` may mark thousands or decimals; write it without the {mark}"
            )));
        }
        match cell.replace(',', ".").parse() {
            Ok(number) if (0.0..=LARGEST).contains(&number) => Ok(Some(number)),
            _ => Err(self.fault(format!(
                "`{column}` is `{cell}`, which is no number from 0 to {LARGEST:e}"
            ))),
        }
    }

    pub fn number(&self, column: &str) -> Result<f64, Fault> {
        self.optional_number(column)?
            .ok_or_else(|| self.fault(format!("`{column}` is empty")))
    }

    pub fn flag(&self, column: &str) -> Result<Option<bool>, Fault> {
        let read = |cell: &str| match cell.to_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            _ => Err(self.fault(format!(
                "`{column}` is `{cell}`, which is neither true nor false"
            ))),
        };
        self.cell(column).map(read).transpose()
    }
}
