//! CSV as people save it: with a BOM, CRLF, blank rows, semicolons or tabs, and decimal commas.

use std::sync::Arc;

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord, Trim};

use super::{Fault, SourceFile};

pub struct Row<'t> {
    file: &'t Arc<SourceFile>,
    columns: &'t [String],
    record: &'t StringRecord,
    offset: usize,
}

fn column_name(header: &str) -> String {
    header.to_lowercase().replace([' ', '-'], "_")
}

/// Calls `read` for each row. A repeated header, as in files that were joined, is passed over.
pub fn read_rows<T>(
    file: &Arc<SourceFile>,
    required: &[&str],
    mut read: impl FnMut(&Row<'_>) -> Result<T, Fault>,
) -> Result<Vec<T>> {
    let (mut body, mut start) = file.body();
    // Excel's hint.
    if let Some((hint, rest)) = body
        .split_once('\n')
        .filter(|(first, _)| first.starts_with("sep="))
    {
        (body, start) = (rest, start + hint.len() + 1);
    }
    let first = body
        .split(['\r', '\n'])
        .find(|line| line.contains(char::is_alphabetic))
        .unwrap_or("");
    let delimiter = b",;\t"
        .iter()
        .copied()
        .max_by_key(|byte| first.bytes().filter(|own| own == byte).count())
        .unwrap_or(b',');
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(body.as_bytes());

    let (mut columns, mut rows, mut record) = (Vec::new(), Vec::new(), StringRecord::new());
    while reader.read_record(&mut record)? {
        let offset = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let rest = body.get(offset..).unwrap_or("");
        let offset = start + offset + rest.len() - rest.trim_start_matches(['\r', '\n']).len();
        let row = Row {
            file,
            columns: &columns,
            record: &record,
            offset,
        };
        if record.iter().all(str::is_empty) {
            continue;
        }
        if columns.is_empty() {
            let names: Vec<String> = record.iter().map(column_name).collect();
            if let Some(missing) = required
                .iter()
                .find(|name| !names.iter().any(|own| own == *name))
            {
                return Err(row
                    .fault(format!(
                        "there is no column `{missing}`; the file needs {}",
                        required.join(", ")
                    ))
                    .into());
            }
            if let Some((_, twice)) = names
                .iter()
                .enumerate()
                .find(|(index, name)| !name.is_empty() && names[..*index].contains(name))
            {
                return Err(row.fault(format!("there are two columns `{twice}`")).into());
            }
            columns = names;
        } else if record.len() < columns.iter().filter(|name| !name.is_empty()).count()
            || record
                .iter()
                .skip(columns.len())
                .any(|cell| !cell.is_empty())
        {
            return Err(row
                .fault(format!(
                    "this row has {} cells, but the header has {}",
                    record.len(),
                    columns.len()
                ))
                .into());
        } else if !record
            .iter()
            .zip(&columns)
            .all(|(cell, name)| column_name(cell.trim_start_matches(super::BOM)) == *name)
        {
            rows.push(read(&row)?);
        }
    }
    anyhow::ensure!(!columns.is_empty(), "{} is empty", file.path.display());
    Ok(rows)
}

impl Row<'_> {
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
        if cell.split_once(',').is_some_and(|(whole, rest)| {
            rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0"
        }) {
            return Err(self.fault(format!(
                "in `{column}`, the comma of `{cell}` may mark thousands or decimals; write it without the comma"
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
