//! Digests of values that may be unknown in part. An unknown value counts as what it is made from.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::{Attrs, Lazy, Machine, Outcome, Piece, Unknown, Value};

/// A function is known by its result. One that returns functions for ever is cut off here.
const MAX_ARGUMENTS: usize = 4;

pub struct Fingerprints<'m, 'a> {
    machine: &'m Machine<'a>,
    /// By address. One that is being worked out is zero.
    known: FxHashMap<usize, u64>,
    arguments: usize,
}

impl<'m, 'a> Fingerprints<'m, 'a> {
    pub fn new(machine: &'m Machine<'a>) -> Self {
        Self {
            machine,
            known: FxHashMap::default(),
            arguments: 0,
        }
    }

    pub fn of_entries(
        &mut self,
        entries: impl Iterator<Item = (&'a str, Lazy<'a>)>,
        rest: Option<&'a Unknown<'a>>,
    ) -> u64 {
        let mut digest = DefaultHasher::new();
        entries.for_each(|(name, lazy)| (name, self.of(lazy)).hash(&mut digest));
        rest.map(|rest| self.of_unknown(rest)).hash(&mut digest);
        digest.finish()
    }

    fn once<T>(&mut self, subject: &T, work: impl FnOnce(&mut Self) -> u64) -> u64 {
        let address = std::ptr::from_ref(subject).addr();
        if let Some(digest) = self.known.get(&address) {
            return *digest;
        }
        self.known.insert(address, 0);
        let digest = self.machine.nested(|| Ok(work(self))).unwrap_or(0);
        self.known.insert(address, digest);
        digest
    }

    fn of(&mut self, lazy: Lazy<'a>) -> u64 {
        self.once(lazy, |this| this.of_outcome(this.machine.force(lazy)))
    }

    fn of_unknown(&mut self, unknown: &'a Unknown<'a>) -> u64 {
        self.once(unknown, |this| {
            let mut digest = DefaultHasher::new();
            unknown.reason.hash(&mut digest);
            unknown
                .inputs
                .iter()
                .for_each(|input| this.of(input).hash(&mut digest));
            digest.finish()
        })
    }

    fn of_attrs(&mut self, attrs: Attrs<'a>) -> u64 {
        // A fetched source is what its hash says, wherever it came from.
        let hash = attrs
            .known("__fetcher")
            .and(attrs.known("hash").or(attrs.known("sha256")));
        match hash.or(attrs.known("__inputs")) {
            Some(identity) => self.of(identity),
            None if attrs
                .known("callPackage")
                .or(attrs.known("callPackageWith"))
                .is_some() =>
            {
                0
            }
            None => self.of_entries(attrs.entries.iter().copied(), attrs.rest),
        }
    }

    fn of_function(&mut self, function: Value<'a>) -> u64 {
        if self.arguments == MAX_ARGUMENTS {
            return 0;
        }
        self.arguments += 1;
        let argument = self
            .machine
            .settled(Err(self.machine.outside("any argument")));
        let digest = self.of_outcome(self.machine.apply(function, argument));
        self.arguments -= 1;
        digest
    }

    fn of_outcome(&mut self, outcome: Outcome<'a>) -> u64 {
        let value = match outcome {
            Ok(value) => value,
            Err(unknown) => return self.of_unknown(unknown),
        };
        let mut digest = DefaultHasher::new();
        value.type_name().hash(&mut digest);
        match value {
            Value::Null => {}
            Value::Bool(truth) => truth.hash(&mut digest),
            Value::Int(number) => number.hash(&mut digest),
            Value::Float(number) => number.to_bits().hash(&mut digest),
            Value::Path(path) => path.hash(&mut digest),
            Value::Str(text) => {
                for piece in text.0 {
                    match piece {
                        Piece::Known { text, .. } => digest.write(text.as_bytes()),
                        Piece::Hole(unknown) => self.of_unknown(unknown).hash(&mut digest),
                    }
                }
            }
            Value::List(items) | Value::Builtin(_, items) => items
                .iter()
                .for_each(|item| self.of(item).hash(&mut digest)),
            Value::Attrs(attrs) => self.of_attrs(attrs).hash(&mut digest),
            Value::Lambda(..) => self.of_function(value).hash(&mut digest),
        }
        digest.finish()
    }
}
