//! Strings that remember their literals, coercion to strings, and paths.

use std::ops::Range;
use std::sync::Arc;

use super::value::Env;
use super::{Cause, Lazy, Machine, Outcome, Unknown, Value};
use crate::nix::syntax::ast::Part;
use crate::text::SourceFile;

#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [Piece<'a>]);

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Known {
        text: &'a str,
        origin: Option<LiteralStart<'a>>,
    },
    /// A stretch that only a real evaluation knows, such as a store path.
    Hole(&'a Unknown<'a>),
}

/// Where a literal starts.
#[derive(Clone, Copy)]
pub struct LiteralStart<'a> {
    pub file: &'a Arc<SourceFile>,
    /// No file that is read is larger, and pieces stay small.
    start: u32,
    /// Whether the file holds exactly its bytes, with no escape and no indentation between them.
    pub is_verbatim: bool,
}

impl<'a> LiteralStart<'a> {
    pub(super) fn verbatim(file: &'a Arc<SourceFile>, start: usize) -> Option<Self> {
        Some(Self {
            file,
            start: start.try_into().ok()?,
            is_verbatim: true,
        })
    }

    pub fn start(self) -> usize {
        self.start as usize
    }
}

impl Piece<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Known { text, .. } => text.len(),
            Self::Hole(_) => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coercion {
    /// `"${…}"`, which copies a path to the store.
    Interpolation,
    /// A path stays itself.
    Path,
    /// `toString`, which also takes numbers, Booleans, null and lists.
    Loose,
}

impl<'a> Machine<'a> {
    pub(super) fn piece(&self, piece: Piece<'a>) -> Text<'a> {
        Text(self.arena.alloc([piece]))
    }

    /// An attribute's name, as a string.
    pub(super) fn name(&self, text: &'a str) -> Lazy<'a> {
        self.ready(Value::Str(self.piece(Piece::Known { text, origin: None })))
    }

    /// A string that no literal stands for.
    pub(super) fn computed(&self, text: &str) -> Text<'a> {
        self.piece(Piece::Known {
            text: self.arena.alloc_str(text),
            origin: None,
        })
    }

    pub(super) fn new_str(&self, text: &str) -> Outcome<'a> {
        self.reserve::<u8>(text.len())?;
        Ok(Value::Str(self.computed(text)))
    }

    pub(super) fn join(&self, texts: &[Text<'a>]) -> Outcome<'a, Text<'a>> {
        self.reserve::<Piece<'a>>(texts.iter().map(|text| text.0.len()).sum())?;
        let pieces: Vec<Piece<'a>> = texts.iter().flat_map(|text| text.0).copied().collect();
        self.reserve::<u8>(pieces.iter().map(Piece::len).sum())?;
        Ok(Text(self.arena.alloc_slice_copy(&pieces)))
    }

    pub fn flatten(&self, text: Text<'a>) -> Outcome<'a, &'a str> {
        if let [Piece::Known { text, .. }] = text.0 {
            return self.spend(text.len() / 64).map(|()| *text);
        }
        let mut flat = String::new();
        for piece in text.0 {
            match piece {
                Piece::Known { text, .. } => flat.push_str(text),
                Piece::Hole(unknown) => return Err(unknown),
            }
        }
        self.spend(text.0.len() + flat.len() / 64)?;
        Ok(self.arena.alloc_str(&flat))
    }

    /// The bytes `range` of a string without holes, still tied to their literals.
    pub(super) fn slice(&self, whole: Text<'a>, range: Range<usize>) -> Outcome<'a> {
        self.spend(whole.0.len())?;
        let (mut pieces, mut offset) = (Vec::new(), 0);
        for piece in whole.0 {
            let Piece::Known { text, origin } = *piece else {
                continue;
            };
            let [start, end] =
                [range.start, range.end].map(|index| index.saturating_sub(offset).min(text.len()));
            offset += text.len();
            if start < end {
                let text = text
                    .get(start..end)
                    .ok_or_else(|| self.outside("the substring cuts a character in two"))?;
                pieces.push(Piece::Known {
                    text,
                    // Past an escape, the text's offsets are not the file's.
                    origin: origin.and_then(|origin| match (start, origin.is_verbatim) {
                        (0, _) => Some(origin),
                        (_, true) => LiteralStart::verbatim(origin.file, origin.start() + start),
                        (_, false) => None,
                    }),
                });
            }
        }
        Ok(Value::Str(Text(self.arena.alloc_slice_copy(&pieces))))
    }

    pub(super) fn interpolate(&self, parts: &'a [Part], env: &'a Env<'a>) -> Outcome<'a, Text<'a>> {
        self.concatenate(parts, env, Coercion::Interpolation)
    }

    fn concatenate(
        &self,
        parts: &'a [Part],
        env: &'a Env<'a>,
        coercion: Coercion,
    ) -> Outcome<'a, Text<'a>> {
        let part_text = |part: &'a Part| match part {
            &Part::Literal {
                ref text,
                start,
                is_verbatim,
            } => {
                let origin = LiteralStart::verbatim(&env.module.file, start)
                    .filter(|_| !env.module.is_prelude)
                    .map(|origin| LiteralStart {
                        is_verbatim,
                        ..origin
                    });
                Ok(self.piece(Piece::Known { text, origin }))
            }
            Part::Interpolation(expr) => self.coerce(self.eval(expr, env), coercion),
        };
        match parts {
            [only] => part_text(only),
            _ => self.join(
                &parts
                    .iter()
                    .map(part_text)
                    .collect::<Outcome<'a, Vec<_>>>()?,
            ),
        }
    }

    /// A value from outside becomes a hole, so that the text around it stays known.
    pub(super) fn coerce(&self, outcome: Outcome<'a>, coercion: Coercion) -> Outcome<'a, Text<'a>> {
        match outcome.and_then(|value| self.nested(|| self.coerce_value(value, coercion))) {
            Err(unknown) if unknown.cause == Cause::Outside => Ok(self.piece(Piece::Hole(unknown))),
            other => other,
        }
    }

    fn coerce_value(&self, value: Value<'a>, coercion: Coercion) -> Outcome<'a, Text<'a>> {
        let loose = coercion == Coercion::Loose;
        match value {
            Value::Str(text) => Ok(text),
            Value::Path(_) if coercion == Coercion::Interpolation => {
                Err(self.through(self.outside("this is a store path"), &[self.ready(value)]))
            }
            Value::Path(path) => Ok(self.computed(path)),
            Value::Attrs(attrs) => {
                let inner = match attrs.known("__toString") {
                    Some(method) => self.call(method, &[self.ready(value)]),
                    None => self.force(
                        self.lookup(attrs, "outPath")?
                            .ok_or_else(|| self.mismatch("a string", value))?,
                    ),
                };
                self.coerce(inner, coercion)
            }
            Value::Null | Value::Bool(false) if loose => Ok(Text(&[])),
            Value::Bool(true) if loose => Ok(self.computed("1")),
            Value::Int(number) if loose => Ok(self.computed(&number.to_string())),
            Value::Float(number) if loose => Ok(self.computed(&format!("{number:.6}"))),
            Value::List(items) if loose => {
                let mut texts = Vec::new();
                for (index, item) in items.iter().enumerate() {
                    let item = self.force(item);
                    texts.push(self.coerce(item, coercion)?);
                    if index + 1 < items.len() && !matches!(item, Ok(Value::List([]))) {
                        texts.push(self.computed(" "));
                    }
                }
                self.join(&texts)
            }
            other => Err(self.mismatch("a string", other)),
        }
    }

    pub(super) fn path_literal(&self, parts: &'a [Part], env: &'a Env<'a>) -> Outcome<'a> {
        let written = self.flatten(self.concatenate(parts, env, Coercion::Path)?)?;
        let file = &env.module.file.path;
        self.new_path(
            &file
                .parent()
                .unwrap_or(file)
                .join(written)
                .to_string_lossy(),
        )
    }

    /// Resolves `.` and `..` by their spelling alone, as Nix does.
    pub(super) fn new_path(&self, absolute: &str) -> Outcome<'a> {
        self.reserve::<u8>(absolute.len())?;
        let mut names = Vec::new();
        for name in absolute.split('/') {
            match name {
                "" | "." => {}
                ".." => {
                    names.pop();
                }
                _ => names.push(name),
            }
        }
        Ok(Value::Path(
            self.arena.alloc_str(&format!("/{}", names.join("/"))),
        ))
    }
}
