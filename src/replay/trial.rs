//! A step at one release, and what it means beside the same step at the release before.

use super::{CheckedStep, Judgement, Status, StepKind};
use crate::model::build::{Patch, with_ellipses};
use crate::text::Location;

/// What a step that does not fit does to the build.
#[derive(Clone, Copy, PartialEq)]
pub enum Consequence {
    Stop,
    Warning,
    None,
}

#[derive(Clone)]
pub struct Trial {
    pub kind: StepKind,
    pub item: String,
    pub file: Option<String>,
    pub patch: Option<Patch>,
    pub judgement: Judgement,
    pub consequence: Consequence,
    /// What is not followed, and may have changed the file.
    pub unknown_effect: Option<String>,
    /// Whether the word may be no file's name at all.
    pub is_guess: bool,
    /// In its script, if it is about only a part of a command.
    pub span: Option<std::ops::Range<usize>>,
    pub place: Option<Location>,
}

/// The results of a build's steps.
#[derive(Default)]
pub struct Verdicts {
    pub results: Vec<CheckedStep>,
    /// Steps that do nothing, and do not stop the build.
    pub idle: Vec<CheckedStep>,
}

impl Trial {
    pub fn new(kind: StepKind, item: &str, file: Option<&str>, judgement: Judgement) -> Self {
        Self {
            kind,
            item: with_ellipses(item),
            file: file.map(with_ellipses),
            patch: None,
            judgement,
            consequence: Consequence::Stop,
            unknown_effect: None,
            is_guess: false,
            span: None,
            place: None,
        }
    }

    fn fits(&self) -> bool {
        matches!(self.judgement.status, Status::Applies | Status::Offset)
    }

    /// `None` for a word that has turned out to be no file's name.
    fn judged(&self, fitted_before: bool) -> Option<Judgement> {
        let with = |status, more: &str| Judgement {
            status,
            detail: format!("{}{more}", self.judgement.detail),
            ..self.judgement.clone()
        };
        if self.is_guess && !self.fits() && !fitted_before {
            return None;
        }
        Some(
            match (
                self.judgement.status,
                self.consequence,
                &self.unknown_effect,
            ) {
                (Status::Fails, Consequence::Warning | Consequence::None, _) => {
                    with(Status::Applies, ", and the build goes on")
                }
                (Status::Fails, _, Some(culprit)) if !fitted_before => with(
                    Status::Unchecked,
                    &format!(", but {culprit} may have changed that"),
                ),
                _ => self.judgement.clone(),
            },
        )
    }

    fn is_worth_advice(&self, fitted_before: bool) -> bool {
        self.judgement.status == Status::Fails
            && match self.consequence {
                Consequence::Stop => false,
                Consequence::Warning => fitted_before || self.unknown_effect.is_none(),
                Consequence::None => fitted_before,
            }
    }

    /// A pattern may match other files at the two releases.
    fn counterpart<'t>(&self, others: &'t [Self]) -> Option<&'t Self> {
        let mut alike = others.iter().filter(|other| {
            (other.kind, &other.item) == (self.kind, &self.item)
                || self.kind == StepKind::SourceRoot
        });
        let same_file = alike.clone().find(|other| other.file == self.file);
        same_file.or_else(|| {
            alike.find(|other| other.fits()).filter(|_| {
                self.file
                    .as_ref()
                    .is_some_and(|file| file.contains(['*', '?', '[']))
            })
        })
    }
}

/// Adds the results of one action. `before` has its trials at the old release, if that could be looked at.
pub fn compare(package: &str, before: Option<&[Trial]>, after: &[Trial], verdicts: &mut Verdicts) {
    for trial in after {
        let earlier = before.and_then(|before| trial.counterpart(before));
        let fitted_before = earlier.is_some_and(Trial::fits);
        let Some(judgement) = trial.judged(fitted_before) else {
            continue;
        };
        let step = CheckedStep {
            package: package.to_owned(),
            kind: trial.kind,
            item: trial.item.clone(),
            file: trial.file.clone(),
            judgement,
            before: earlier
                .and_then(|earlier| earlier.judged(false))
                .map(|judgement| judgement.status),
            patch: trial.patch.clone(),
            place: trial.place.clone(),
            is_preexisting: earlier
                .is_some_and(|earlier| earlier.judgement.status == Status::Fails),
        };
        if trial.is_worth_advice(fitted_before) {
            verdicts.idle.push(step.clone());
        }
        verdicts.results.push(step);
    }
}
