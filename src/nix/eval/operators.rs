//! Binary operators, equality and order.

use std::cmp::Ordering;

use super::strings::Coercion;
use super::value::Env;
use super::{Cause, Lazy, Machine, Outcome, Value};
use crate::nix::syntax::ast::{Expr, Operator};

fn as_float(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

impl<'a> Machine<'a> {
    pub(super) fn binary(
        &self,
        operator: Operator,
        operands @ [left, right]: &'a [Expr; 2],
        env: &'a Env<'a>,
    ) -> Outcome<'a> {
        match operator {
            Operator::And => self.short_circuit(self.condition(left, env), false, right, env),
            Operator::Or => self.short_circuit(self.condition(left, env), true, right, env),
            Operator::Implies => self.short_circuit(
                self.condition(left, env).map(|truth| !truth),
                true,
                right,
                env,
            ),
            Operator::Update => self.update(operands, env),
            _ => {
                let operands = [self.defer(left, env), self.defer(right, env)];
                self.strict(operator, operands[0], operands[1])
                    .map_err(|unknown| self.through(unknown, &operands))
            }
        }
    }

    /// `decisive` on either side settles the result, even if the other side is unknown.
    fn short_circuit(
        &self,
        left: Outcome<'a, bool>,
        decisive: bool,
        right: &'a Expr,
        env: &'a Env<'a>,
    ) -> Outcome<'a> {
        match left {
            Ok(truth) if truth == decisive => Ok(decisive),
            Ok(_) => self.condition(right, env),
            Err(unknown)
                if unknown.cause == Cause::Outside
                    && self.condition(right, env).ok() == Some(decisive) =>
            {
                Ok(decisive)
            }
            Err(unknown) => Err(unknown),
        }
        .map(Value::Bool)
    }

    pub(super) fn strict(
        &self,
        operator: Operator,
        left: Lazy<'a>,
        right: Lazy<'a>,
    ) -> Outcome<'a> {
        let order = || self.compare(left, right);
        Ok(Value::Bool(match operator {
            Operator::Concat => {
                return self.new_list(&[self.list(left)?, self.list(right)?].concat());
            }
            Operator::Add => return self.add(left, right),
            Operator::Equal => self.equal(left, right)?,
            Operator::NotEqual => !self.equal(left, right)?,
            Operator::Less => order()?.is_lt(),
            Operator::LessOrEqual => order()?.is_le(),
            Operator::Greater => order()?.is_gt(),
            Operator::GreaterOrEqual => order()?.is_ge(),
            _ => return self.arithmetic(operator, self.force(left)?, self.force(right)?),
        }))
    }

    fn add(&self, left: Lazy<'a>, right: Lazy<'a>) -> Outcome<'a> {
        match self.force(left)? {
            number @ (Value::Int(_) | Value::Float(_)) => {
                self.arithmetic(Operator::Add, number, self.force(right)?)
            }
            Value::Path(path) => {
                let suffix = self.flatten(self.coerce(self.force(right), Coercion::Path)?)?;
                self.new_path(&format!("{path}{suffix}"))
            }
            first => {
                let first = self.coerce(Ok(first), Coercion::Interpolation)?;
                self.join(&[
                    first,
                    self.coerce(self.force(right), Coercion::Interpolation)?,
                ])
                .map(Value::Str)
            }
        }
    }

    fn arithmetic(&self, operator: Operator, left: Value<'a>, right: Value<'a>) -> Outcome<'a> {
        let number = |value| as_float(value).ok_or_else(|| self.mismatch("a number", value));
        let (x, y) = (number(left)?, number(right)?);
        if operator == Operator::Divide && y == 0.0 {
            return Err(self.error("division by zero"));
        }
        type Exact = fn(i64, i64) -> Option<i64>;
        let (exact, float): (Exact, f64) = match operator {
            Operator::Add => (i64::checked_add, x + y),
            Operator::Subtract => (i64::checked_sub, x - y),
            Operator::Multiply => (i64::checked_mul, x * y),
            _ => (i64::checked_div, x / y),
        };
        match (left, right) {
            (Value::Int(a), Value::Int(b)) => exact(a, b)
                .map(Value::Int)
                .ok_or_else(|| self.error("integer overflow")),
            _ => Ok(Value::Float(float)),
        }
    }

    pub(super) fn equal(&self, left: Lazy<'a>, right: Lazy<'a>) -> Outcome<'a, bool> {
        self.nested(|| {
            Ok(match (self.force(left)?, self.force(right)?) {
                (Value::Null, Value::Null) => true,
                (Value::Bool(a), Value::Bool(b)) => a == b,
                (Value::Int(a), Value::Int(b)) => a == b,
                (Value::Str(a), Value::Str(b)) => self.flatten(a)? == self.flatten(b)?,
                (Value::Path(a), Value::Path(b)) => a == b,
                (Value::List(a), Value::List(b)) => {
                    a.len() == b.len()
                        && self.all_equal(a.iter().copied().zip(b.iter().copied()))?
                }
                (Value::Attrs(a), Value::Attrs(b)) => {
                    if let (Some(a), Some(b)) = (self.store_path(a), self.store_path(b)) {
                        return self.equal(a, b);
                    }
                    let (a, b) = (self.entries(left)?, self.entries(right)?);
                    a.iter()
                        .map(|entry| entry.0)
                        .eq(b.iter().map(|entry| entry.0))
                        && self.all_equal(a.iter().zip(b).map(|(a, b)| (a.1, b.1)))?
                }
                (
                    Value::Lambda(..) | Value::Builtin(..),
                    Value::Lambda(..) | Value::Builtin(..),
                ) => {
                    return Err(
                        self.outside("whether two functions are equal depends on Nix's internals")
                    );
                }
                (a, b) => as_float(a).is_some() && as_float(a) == as_float(b),
            })
        })
    }

    fn store_path(&self, attrs: super::Attrs<'a>) -> Option<Lazy<'a>> {
        attrs.known("outPath").filter(|_| {
            attrs
                .known("type")
                .is_some_and(|kind| self.str(kind).ok() == Some("derivation"))
        })
    }

    fn all_equal(&self, pairs: impl Iterator<Item = (Lazy<'a>, Lazy<'a>)>) -> Outcome<'a, bool> {
        for (left, right) in pairs {
            if !self.equal(left, right)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn compare(&self, left: Lazy<'a>, right: Lazy<'a>) -> Outcome<'a, Ordering> {
        self.nested(|| match (self.force(left)?, self.force(right)?) {
            (Value::Int(a), Value::Int(b)) => Ok(a.cmp(&b)),
            (Value::Str(a), Value::Str(b)) => Ok(self.flatten(a)?.cmp(self.flatten(b)?)),
            (Value::Path(a), Value::Path(b)) => Ok(a.cmp(b)),
            (Value::List(a), Value::List(b)) => {
                for (a, b) in a.iter().zip(b) {
                    if !self.equal(a, b)? {
                        return self.compare(a, b);
                    }
                }
                Ok(a.len().cmp(&b.len()))
            }
            (a, b) => as_float(a)
                .zip(as_float(b))
                .and_then(|(a, b)| a.partial_cmp(&b))
                .ok_or_else(|| {
                    self.error(format_args!(
                        "cannot compare values of type {} and {}",
                        a.type_name(),
                        b.type_name()
                    ))
                }),
        })
    }
}
