//! CMake's variables, as far as they are known.

use std::collections::{HashMap, HashSet};

use crate::model::build::HOLE;

/// A value that doubles in a loop stays within this.
const LONGEST_VALUE: usize = 16 << 10;

#[derive(Clone, Default)]
pub struct CmakeValue {
    /// What is not known of it is a `HOLE`.
    pub text: String,
    /// Whether it is only one of the values that the variable may have.
    pub is_possible: bool,
}

impl CmakeValue {
    pub fn of(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_possible: false,
        }
    }

    pub fn unknown() -> Self {
        Self::of(HOLE)
    }

    pub fn certain(&self) -> Option<&str> {
        (!self.is_possible && !self.text.contains(HOLE)).then_some(&self.text)
    }
}

#[derive(Default)]
pub struct Variables {
    /// The cache, and then each directory or function that has been entered.
    scopes: Vec<HashMap<String, CmakeValue>>,
    /// In lower case, with `_`. Any variable that starts with one may have been set, as by `find_package`.
    prefixes: HashSet<String>,
    /// Each assignment so far, by scope and name.
    assigned: Vec<(usize, String)>,
}

impl Variables {
    pub fn enter(&mut self) {
        self.scopes.push(HashMap::new());
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    /// `None` for one that is not defined.
    pub fn get(&self, name: &str) -> Option<CmakeValue> {
        let own = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.get(name))
            .cloned();
        own.or_else(|| {
            let lower = name.to_lowercase();
            let is_foreign = ["cmake_", "project_", "rocm_"]
                .iter()
                .any(|start| lower.starts_with(start))
                || name.contains(HOLE)
                || lower
                    .match_indices('_')
                    .any(|(end, _)| self.prefixes.contains(&lower[..=end]));
            is_foreign.then(CmakeValue::unknown)
        })
    }

    pub fn add_prefix(&mut self, name: &str) {
        self.prefixes.insert(format!("{}_", name.to_lowercase()));
    }

    fn set_in(&mut self, depth: usize, name: &str, value: CmakeValue) {
        if let Some(scope) = self.scopes.get_mut(depth) {
            scope.insert(
                name.to_owned(),
                if value.text.len() > LONGEST_VALUE {
                    CmakeValue::unknown()
                } else {
                    value
                },
            );
            self.assigned.push((depth, name.to_owned()));
        }
    }

    pub fn set(&mut self, name: &str, value: CmakeValue) {
        self.set_in(self.scopes.len() - 1, name, value);
    }

    pub fn set_in_parent(&mut self, name: &str, value: CmakeValue) {
        self.set_in(self.scopes.len().saturating_sub(2), name, value);
    }

    pub fn set_in_cache(&mut self, name: &str, value: CmakeValue, is_forced: bool) {
        if is_forced
            || self
                .scopes
                .first()
                .is_none_or(|cache| !cache.contains_key(name))
        {
            self.set_in(0, name, value);
        }
    }

    pub fn mark(&self) -> usize {
        self.assigned.len()
    }

    /// What was assigned after `mark` may not have been.
    pub fn doubt_since(&mut self, mark: usize) {
        for (depth, name) in self.assigned.drain(mark..) {
            if let Some(value) = self
                .scopes
                .get_mut(depth)
                .and_then(|scope| scope.get_mut(&name))
            {
                value.is_possible = true;
            }
        }
    }

    /// With each `${…}` replaced, the innermost first.
    pub fn expand(&self, text: &str) -> CmakeValue {
        let (mut expanded, mut starts) = (CmakeValue::default(), Vec::new());
        for letter in text.chars() {
            let text = &mut expanded.text;
            match letter {
                '{' if text.ends_with('$') || text.ends_with("$ENV") => {
                    starts.extend(text.rfind('$'));
                    text.push(letter);
                }
                '}' if !starts.is_empty() => {
                    let reference = text.split_off(starts.pop().unwrap_or_default());
                    let value = reference
                        .strip_prefix("${")
                        .map_or(Some(CmakeValue::unknown()), |name| self.get(name));
                    let value = value
                        .filter(|_| text.len() < LONGEST_VALUE)
                        .unwrap_or_default();
                    text.push_str(&value.text);
                    expanded.is_possible |= value.is_possible;
                }
                _ => text.push(letter),
            }
        }
        expanded
    }
}
