//! Splits shell code into commands and words. Nothing is run, and no variable is known.
//!
//! brush-parser 0.4 cannot stand in: it panics on a long number, and takes exponential time on
//! unclosed brackets. Both inputs are among the fuzzer's seeds.

mod cursor;
mod word;

pub use word::Word;

use crate::model::build::HOLE;
use cursor::Cursor;

/// After one of these, `&&` makes a condition.
const TESTS: [&str; 4] = ["[", "[[", "test", "grep"];

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// Files that `>` and `>>` write.
    pub written: Vec<Word>,
    /// The file after `<`.
    pub input: Option<Word>,
    /// In a condition, a loop, a function or a subshell, or beside `||`.
    pub is_conditional: bool,
    /// Whether the script goes on if it fails, as before `|| true`.
    pub may_fail: bool,
    /// What joins it to the command before.
    pub joint: Joint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
    #[default]
    None,
    And,
    Or,
    Pipe,
}

impl Command {
    /// That of the command which does nothing, if there are only redirections.
    pub fn name(&self) -> &str {
        let first = self.words.first().map_or(":", |word| &word.text);
        let in_store = first
            .rsplit_once("/bin/")
            .filter(|_| first.starts_with(HOLE));
        in_store.map_or(first, |(_, program)| program)
    }

    /// In its script.
    pub fn span(&self) -> std::ops::Range<usize> {
        let spans = || {
            self.words
                .iter()
                .chain(&self.written)
                .chain(&self.input)
                .map(|word| &word.span)
        };
        let start = spans().map(|span| span.start).min().unwrap_or(0);
        start..spans().map(|span| span.end).max().unwrap_or(start)
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }
}

#[derive(PartialEq)]
enum Block {
    /// The `)` after each of its patterns closes nothing.
    Case,
    Other,
}

struct Splitter<'s> {
    script_length: usize,
    rest: Cursor<'s>,
    commands: Vec<Command>,
    command: Command,
    open_blocks: Vec<Block>,
    /// The last line of each here-document that starts after this line.
    heredoc_ends: Vec<String>,
}

pub fn commands(script: &str) -> Vec<Command> {
    let mut splitter = Splitter {
        script_length: script.len(),
        rest: Cursor::new(script),
        commands: Vec::new(),
        command: Command::default(),
        open_blocks: Vec::new(),
        heredoc_ends: Vec::new(),
    };
    while !splitter.rest.is_empty() {
        match splitter
            .rest
            .next_if(|next| next == '#' || word::ends_word(next))
        {
            Some(operator) => splitter.operator(operator),
            None => splitter.words(),
        }
    }
    splitter.end_command();
    note_lists(&mut splitter.commands);
    splitter.commands
}

/// Under `set -e` only the end of a list stops a script. But the script's own status is that of its last list.
fn note_lists(commands: &mut [Command]) {
    let list_count = commands
        .iter()
        .filter(|command| command.joint == Joint::None)
        .count();
    for (number, list) in commands
        .chunk_by_mut(|_, next| next.joint != Joint::None)
        .enumerate()
    {
        let ends_well = matches!(list, [_, .., last] if last.joint == Joint::Or && matches!(last.name(), "true" | ":" | "echo"));
        let operators = list
            .iter()
            .filter(|command| command.joint == Joint::Or)
            .count();
        let last_and = list.iter().rposition(|command| command.joint == Joint::And);
        let mut follows_test = false;
        for (index, command) in list.iter_mut().enumerate() {
            command.is_conditional |=
                follows_test || operators > usize::from(ends_well) || command.joint == Joint::Or;
            command.may_fail |= ends_well || (Some(index) < last_and && number + 1 < list_count);
            follows_test |= TESTS.contains(&command.name());
        }
    }
}

fn is_assignment(word: &Word) -> bool {
    word.text.split_once('=').is_some_and(|(name, _)| {
        let name = name.trim_end_matches('+');
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    })
}

impl Splitter<'_> {
    fn end_command(&mut self) {
        let mut command = std::mem::take(&mut self.command);
        command.is_conditional |= !self.open_blocks.is_empty();
        if command.words.is_empty() && command.written.is_empty() {
            // A line may end after `&&`.
            self.command.joint = command.joint;
            return;
        }
        let settings = command
            .words
            .iter()
            .take_while(|word| is_assignment(word) || word.text == "env");
        command.words.drain(..settings.count());
        self.commands.push(command);
    }

    fn join(&mut self, joint: Joint) {
        self.end_command();
        self.command.joint = joint;
    }

    fn operator(&mut self, first: char) {
        match first {
            '#' => drop(self.rest.take_line()),
            '<' | '>' => self.redirection(first),
            '\n' => {
                self.end_command();
                self.skip_heredocs();
            }
            '|' if self.rest.takes('|') => self.join(Joint::Or),
            '&' if self.rest.takes('&') => self.join(Joint::And),
            '|' => self.join(Joint::Pipe),
            '(' => {
                self.end_command();
                self.open_blocks.push(Block::Other);
            }
            ')' => {
                self.end_command();
                self.open_blocks.pop_if(|block| *block != Block::Case);
            }
            ';' | '&' => self.end_command(),
            _ => {}
        }
    }

    fn skip_heredocs(&mut self) {
        for end in std::mem::take(&mut self.heredoc_ends) {
            while self.rest.take_line().trim() != end && self.rest.takes('\n') {}
        }
    }

    fn redirection(&mut self, first: char) {
        let operator = format!(
            "{first}{}",
            self.rest.take_while(|next| "<>&-|".contains(next))
        );
        let is_descriptor = |word: &mut Word| matches!(word.text.as_bytes(), [b'0'..=b'9']);
        self.command.words.pop_if(is_descriptor);
        self.rest.take_while(|next| next == ' ');
        let Some(word) = self.read_word().pop() else {
            return;
        };
        match operator.as_str() {
            "<<" | "<<-" => self.heredoc_ends.push(word.text),
            "<" => self.command.input = Some(word),
            ">" | ">>" | ">|" => self.command.written.push(word),
            _ => {}
        }
    }

    fn read_word(&mut self) -> Vec<Word> {
        let start = self.script_length - self.rest.len();
        let mut words = word::read(&mut self.rest);
        for word in &mut words {
            word.span = start..self.script_length - self.rest.len();
        }
        words
    }

    fn words(&mut self) {
        let words = self.read_word();
        let keyword = words.first().filter(|_| self.command.words.is_empty());
        match keyword.map(|word| word.text.as_str()) {
            Some("for") => {
                // The head of an arithmetic loop has no commands.
                self.rest.take_while(|next| next == ' ');
                if self.rest.takes('(') {
                    self.rest.take_while(|next| next != ')' && next != '\n');
                    self.rest.take_while(|next| next == ')');
                } else {
                    // The variable and `in` are no operands.
                    self.read_word();
                    self.rest.take_while(|next| next == ' ');
                    if self
                        .read_word()
                        .first()
                        .is_some_and(|word| word.text == "in")
                    {
                        self.command.words.extend(words);
                    }
                }
                self.open_blocks.push(Block::Other);
            }
            Some("if" | "while" | "until" | "{") => self.open_blocks.push(Block::Other),
            Some("case") => self.open_blocks.push(Block::Case),
            Some("fi" | "done" | "}" | "esac") => drop(self.open_blocks.pop()),
            Some("then" | "else" | "elif" | "do" | "time") => {}
            Some("!") => self.command.may_fail = true,
            _ => self.command.words.extend(words),
        }
    }
}

#[cfg(test)]
mod tests {
    /// Each command's words, after a `?` if it is conditional.
    fn split(script: &str) -> Vec<String> {
        let commands = super::commands(script).into_iter().map(|command| {
            let words =
                Vec::from_iter(command.words.iter().map(|word| word.known().unwrap_or("…")));
            format!(
                "{}{}",
                if command.is_conditional { "?" } else { "" },
                words.join("|")
            )
        });
        commands.collect()
    }

    #[test]
    fn quotes_escapes_and_braces_make_words() {
        assert_eq!(
            split(r#"a 'b c'"\$d" e\ f $'\t' {g,h}.i '{j,k}' "" $l `m` # n"#),
            ["a|b c$d|e f|\t|g.i|h.i|{j,k}||…|…"]
        );
    }

    #[test]
    fn each_block_ends_where_the_shell_ends_it() {
        assert_eq!(
            split("if a; then b; fi; c; (d); e"),
            ["?a", "?b", "c", "?d", "e"]
        );
        assert_eq!(
            split("case x in a) b;; (c) (d);; esac; e").last().unwrap(),
            "e"
        );
        assert_eq!(
            split("a && b; test c && d; e || f"),
            ["a", "b", "test|c", "?d", "?e", "?f"]
        );
        assert_eq!(split("A=1 B+=2 a C=3 || true"), ["a|C=3", "?true"]);
        assert_eq!(split("a <<END 2>b\nc\nEND\nd"), ["a", "d"]);
    }
}
