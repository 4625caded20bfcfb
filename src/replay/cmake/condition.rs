//! The conditions of `if`. `None` is a truth that only a real run knows.

use std::iter::Peekable;
use std::slice::Iter;

use super::variables::{CmakeValue, Variables};

const DEEPEST: usize = 32;
const UNARY: [&str; 8] = [
    "COMMAND",
    "DEFINED",
    "EXISTS",
    "IS_ABSOLUTE",
    "IS_DIRECTORY",
    "IS_SYMLINK",
    "POLICY",
    "TARGET",
];

/// An argument with its variables replaced.
pub struct Operand {
    pub value: CmakeValue,
    pub is_quoted: bool,
}

pub struct Condition<'c> {
    pub variables: &'c Variables,
    pub exists: &'c dyn Fn(&str) -> Option<bool>,
    pub may_be_in_environment: &'c dyn Fn(&str) -> bool,
}

type Operands<'o> = Peekable<Iter<'o, Operand>>;

pub fn is_true(text: &str) -> bool {
    let upper = text.to_uppercase();
    !(["", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"].contains(&upper.as_str())
        || upper.ends_with("-NOTFOUND"))
}

fn takes(rest: &mut Operands<'_>, keyword: &str) -> bool {
    rest.next_if(|next| !next.is_quoted && next.value.text == keyword)
        .is_some()
}

impl Condition<'_> {
    pub fn truth(&self, operands: &[Operand]) -> Option<bool> {
        self.chain(&mut operands.iter().peekable(), 0)
    }

    /// CMake takes `AND` and `OR` from left to right.
    fn chain(&self, rest: &mut Operands<'_>, depth: usize) -> Option<bool> {
        let mut truth = self.term(rest, depth);
        loop {
            let decisive = match () {
                () if takes(rest, "AND") => false,
                () if takes(rest, "OR") => true,
                () => return truth,
            };
            let other = self.term(rest, depth);
            truth = if [truth, other].contains(&Some(decisive)) {
                Some(decisive)
            } else {
                truth.and(other)
            };
        }
    }

    fn term(&self, rest: &mut Operands<'_>, depth: usize) -> Option<bool> {
        if depth > DEEPEST {
            return None;
        }
        if takes(rest, "NOT") {
            return self.term(rest, depth + 1).map(|truth| !truth);
        }
        if takes(rest, "(") {
            let truth = self.chain(rest, depth + 1);
            takes(rest, ")");
            return truth;
        }
        let Some(left) = rest.next() else {
            return Some(false);
        };
        if UNARY.contains(&left.value.text.as_str()) {
            return self.unary(&left.value.text, &rest.next()?.value);
        }
        match rest.next_if(|next| !["AND", "OR", ")"].contains(&next.value.text.as_str())) {
            Some(operator) => self.binary(left, &operator.value.text, rest.next()?),
            None => self.single(left),
        }
    }

    fn unary(&self, operator: &str, operand: &CmakeValue) -> Option<bool> {
        let text = operand.certain()?;
        match operator {
            "DEFINED" if !text.contains('{') => self
                .variables
                .get(text)
                .map_or(Some(false), |value| value.certain().map(|_| true)),
            "DEFINED" => {
                let name = text.strip_prefix("ENV{")?.strip_suffix('}')?;
                let is_set_by_cmake = self.variables.get(text).is_some();
                (!is_set_by_cmake && !(self.may_be_in_environment)(name)).then_some(false)
            }
            "EXISTS" | "IS_DIRECTORY" => (self.exists)(text),
            _ => None,
        }
    }

    fn single(&self, operand: &Operand) -> Option<bool> {
        let text = operand.value.certain()?;
        let is_true_constant = ["ON", "YES", "TRUE", "Y"].contains(&text.to_uppercase().as_str())
            || text.parse::<u64>().is_ok_and(|number| number > 0);
        if is_true_constant || !is_true(text) || operand.is_quoted {
            return Some(is_true_constant);
        }
        self.variables
            .get(text)
            .map_or(Some(false), |value| value.certain().map(is_true))
    }

    fn binary(&self, left: &Operand, operator: &str, right: &Operand) -> Option<bool> {
        let value = |operand: &Operand| {
            let text = operand.value.certain()?;
            let variable = self.variables.get(text).filter(|_| !operand.is_quoted);
            variable.map_or(Some(text.to_owned()), |value| {
                value.certain().map(str::to_owned)
            })
        };
        let left = value(left)?;
        match operator {
            "STREQUAL" => Some(left == value(right)?),
            "MATCHES" => Some(
                regex_lite::Regex::new(right.value.certain()?)
                    .ok()?
                    .is_match(&left),
            ),
            "IN_LIST" => Some(value(right)?.split(';').any(|item| item == left)),
            _ => None,
        }
    }
}
