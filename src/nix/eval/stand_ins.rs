//! Functions of nixpkgs that are known by their name, whichever unknown set they are taken from.

use super::value::State;
use super::{Cause, Lazy, Machine, Outcome, Unknown};

/// As in `buildGoModule` and `buildRustPackage`.
const BUILDER_ENDINGS: [&str; 4] = ["Application", "Module", "Package", "Project"];

/// Its name in the prelude.
fn stand_in_for(name: &str) -> Option<&str> {
    match name {
        "mkDerivation" | "newScope" | "overrideAttrs" | "overrideScope" => Some(name),
        "overridePythonAttrs" => Some("overrideAttrs"),
        _ => {
            let language = name.strip_prefix("build")?;
            let is_builder = BUILDER_ENDINGS.iter().any(|ending| {
                language
                    .strip_suffix(ending)
                    .is_some_and(|language| !language.is_empty())
            });
            is_builder.then_some("languageBuilder")
        }
    }
}

impl<'a> Machine<'a> {
    /// `set.name`, where the set may be unknown.
    pub(super) fn select_from(&self, set: Outcome<'a>, name: &str) -> Outcome<'a> {
        let found = set.and_then(|set| self.require(self.as_attrs(set)?, name));
        match (found, stand_in_for(name)) {
            (Err(unknown), Some(stand_in)) if unknown.cause == Cause::Outside => {
                self.apply_outcome(self.prelude(stand_in), self.settled(Err(unknown)))
            }
            _ => self.force(found?),
        }
    }

    /// The call of an unknown function. A recipe that is handed to one is read all the same, for its sources.
    pub(super) fn unknown_call(
        &self,
        function: &'a Unknown<'a>,
        argument: Lazy<'a>,
    ) -> &'a Unknown<'a> {
        let takes_final_attrs = argument
            .written_function()
            .is_some_and(|lambda| lambda.whole.as_deref() == Some("finalAttrs"));
        if !takes_final_attrs {
            return self.through(function, &[argument]);
        }
        let fixed_point = self.settled(self.prelude("finalAttrsOf"));
        self.through(function, &[self.thunk(State::Call(fixed_point, argument))])
    }
}
