//! The part of a script that is still to be read.

pub struct Cursor<'s>(&'s str);

impl<'s> Cursor<'s> {
    pub fn new(script: &'s str) -> Self {
        Self(script)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn next_if(&mut self, test: impl Fn(char) -> bool) -> Option<char> {
        let next = self.0.chars().next().filter(|next| test(*next))?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    pub fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    /// Takes the next letter, but gives it only if it is not `end`.
    pub fn next_before(&mut self, end: char) -> Option<char> {
        self.next().filter(|next| *next != end)
    }

    pub fn takes(&mut self, wanted: char) -> bool {
        self.next_if(|next| next == wanted).is_some()
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'s str {
        let (taken, rest) = self
            .0
            .split_at(self.0.find(|next| !test(next)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    /// Without its end.
    pub fn take_line(&mut self) -> &'s str {
        self.take_while(|next| next != '\n')
    }
}
