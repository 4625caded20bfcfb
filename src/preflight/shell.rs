//! Splits shell code into commands and words. Nothing is run, and no variable is known.

use std::iter::Peekable;
use std::str::Chars;

use crate::scope::build::HOLE;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Without its quotes. What only the shell knows is a `HOLE`.
    pub text: String,
    /// Whether it has an unquoted `*` or `?`.
    pub is_pattern: bool,
    /// The variable that it starts with.
    pub variable: Option<String>,
}

impl Word {
    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(HOLE)).then_some(&self.text)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// Files that `>` and `>>` write.
    pub written: Vec<Word>,
    /// In a condition, a loop, a function or a subshell, or beside `||`.
    pub is_conditional: bool,
}

struct Reader<'s> {
    rest: Peekable<Chars<'s>>,
    commands: Vec<Command>,
    command: Command,
    depth: usize,
    heredoc_ends: Vec<String>,
}

pub fn commands(script: &str) -> Vec<Command> {
    let mut reader = Reader {
        rest: script.chars().peekable(),
        commands: Vec::new(),
        command: Command::default(),
        depth: 0,
        heredoc_ends: Vec::new(),
    };
    while let Some(&next) = reader.rest.peek() {
        reader.token(next);
    }
    reader.end_command();
    reader.commands
}

impl Reader<'_> {
    fn takes(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|next| test(*next))).collect()
    }

    fn end_command(&mut self) {
        let mut command = std::mem::take(&mut self.command);
        command.is_conditional |= self.depth > 0;
        if !command.words.is_empty() || !command.written.is_empty() {
            self.commands.push(command);
        }
    }

    fn token(&mut self, next: char) {
        if !" \t\r\n#;&|()<>".contains(next) {
            return self.words();
        }
        self.rest.next();
        match next {
            '#' => drop(self.take_while(|next| next != '\n')),
            '<' | '>' => self.redirection(next),
            '\n' => {
                self.end_command();
                for end in std::mem::take(&mut self.heredoc_ends) {
                    while self.take_while(|next| next != '\n').trim() != end && self.takes('\n') {}
                }
            }
            '|' if self.takes('|') => {
                self.command.is_conditional = true;
                self.end_command();
                self.command.is_conditional = true;
            }
            '&' if self.takes('&') => {
                let is_test = self
                    .command
                    .words
                    .first()
                    .is_some_and(|word| ["[", "[[", "test", "grep"].contains(&&*word.text));
                let is_conditional = is_test || self.command.is_conditional;
                self.end_command();
                self.command.is_conditional = is_conditional;
            }
            ';' | '&' | '|' | '(' | ')' => {
                self.end_command();
                self.depth = (self.depth + usize::from(next == '(')).saturating_sub(usize::from(
                    next == ')' && !self.depth.is_multiple_of(CASE_DEPTH),
                ));
            }
            _ => {}
        }
    }

    fn redirection(&mut self, first: char) {
        let operator = format!("{first}{}", self.take_while(|next| "<>&-|".contains(next)));
        self.command.words.pop_if(|word| {
            word.text.len() == 1 && word.text.starts_with(|c: char| c.is_ascii_digit())
        });
        self.take_while(|next| next == ' ');
        let Some(word) = self.word().pop() else {
            return;
        };
        match &*operator {
            "<<" | "<<-" => self.heredoc_ends.push(word.text),
            ">" | ">>" | ">|" => self.command.written.push(word),
            _ => {}
        }
    }

    fn words(&mut self) {
        let words = self.word();
        match words
            .first()
            .filter(|_| self.command.words.is_empty())
            .map(|word| &*word.text)
        {
            Some("if" | "for" | "while" | "until" | "{") => self.depth += 1,
            Some("fi" | "done" | "}") => self.depth = self.depth.saturating_sub(1),
            Some("case") => self.depth += CASE_DEPTH,
            Some("esac") => self.depth = self.depth.saturating_sub(CASE_DEPTH),
            Some("then" | "else" | "elif" | "do") => {}
            _ => self.command.words.extend(words),
        }
    }

    /// Several, if it has `{a,b}`. None for a line continuation.
    fn word(&mut self) -> Vec<Word> {
        let (mut word, mut was_quoted) = (Word::default(), false);
        // Where the unquoted `{`, `,` and `}` are.
        let mut braces = Vec::new();
        while let Some(next) = self.rest.next_if(|next| !" \t\r\n;&|()<>".contains(*next)) {
            was_quoted |= "'\"".contains(next);
            match next {
                '\\' => word
                    .text
                    .extend(self.rest.next().filter(|escaped| *escaped != '\n')),
                '\'' => {
                    word.text += &self.take_while(|next| next != '\'');
                    self.rest.next();
                }
                '"' => self.double_quoted(&mut word),
                '$' if self.takes('\'') => self.escaped_string(&mut word),
                '$' | '`' => self.expansion(next, &mut word),
                _ => {
                    word.is_pattern |= "*?".contains(next);
                    braces.extend("{,}".contains(next).then_some((word.text.len(), next)));
                    word.text.push(next);
                }
            }
        }
        match braces[..] {
            [(open, '{'), ref commas @ .., (close, '}')]
                if !commas.is_empty() && commas.iter().all(|(_, mark)| *mark == ',') =>
            {
                let choice = |pair: &[(usize, char)]| {
                    [
                        &word.text[..open],
                        &word.text[pair[0].0 + 1..pair[1].0],
                        &word.text[close + 1..],
                    ]
                    .concat()
                };
                braces
                    .windows(2)
                    .map(|pair| Word {
                        text: choice(pair),
                        ..word.clone()
                    })
                    .collect()
            }
            [(_, '{'), _, _, ..] => vec![Word {
                text: format!("{}{HOLE}", word.text),
                ..word
            }],
            _ => Vec::from_iter((was_quoted || !word.text.is_empty()).then_some(word)),
        }
    }

    fn double_quoted(&mut self, word: &mut Word) {
        while let Some(next) = self.rest.next().filter(|next| *next != '"') {
            match next {
                '\\' if self.takes('\n') => {}
                '\\' => word.text.push(
                    self.rest
                        .next_if(|escaped| "$`\"\\".contains(*escaped))
                        .unwrap_or('\\'),
                ),
                '$' | '`' => self.expansion(next, word),
                _ => word.text.push(next),
            }
        }
    }

    fn escaped_string(&mut self, word: &mut Word) {
        while let Some(next) = self.rest.next().filter(|next| *next != '\'') {
            word.text
                .push(match (next, self.rest.next_if(|_| next == '\\')) {
                    (_, Some('n')) => '\n',
                    (_, Some('t')) => '\t',
                    (_, Some(plain @ ('\\' | '\'' | '"'))) => plain,
                    (_, Some(_)) => HOLE,
                    (plain, None) => plain,
                });
        }
    }

    fn expansion(&mut self, first: char, word: &mut Word) {
        let name = match self
            .rest
            .next_if(|next| first == '$' && "({".contains(*next))
        {
            Some(open) => self.up_to(open, if open == '(' { ')' } else { '}' }),
            None if first == '`' => self.up_to(HOLE, '`'),
            None => self
                .rest
                .next_if(|next| "@*#?$!-".contains(*next))
                .map_or_else(
                    || self.take_while(|next| next.is_ascii_alphanumeric() || next == '_'),
                    String::from,
                ),
        };
        if word.text.is_empty() {
            word.variable = Some(name.clone());
        }
        word.text.push(if name.is_empty() { '$' } else { HOLE });
    }

    fn up_to(&mut self, open: char, close: char) -> String {
        let (mut text, mut depth, mut quote) = (String::new(), 1usize, None);
        while let Some(next) = self.rest.next() {
            match next {
                '\\' if quote != Some('\'') => drop(self.rest.next()),
                '\'' | '"' if quote.is_none() => quote = Some(next),
                _ if quote.is_some() => quote = quote.filter(|quote| *quote != next),
                _ => depth = depth + usize::from(next == open) - usize::from(next == close),
            }
            if depth == 0 {
                break;
            }
            text.push(next);
        }
        text
    }
}

/// A `case` counts this much, so that the `)` after each of its patterns closes nothing.
const CASE_DEPTH: usize = 1000;
