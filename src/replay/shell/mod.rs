//! Splits shell code into commands and words. Nothing is run, and no variable is known.
//!
//! brush-parser 0.4 cannot stand in: it panics on a long number, and takes exponential time on
//! unclosed brackets. Both inputs are among the fuzzer's seeds.

mod cursor;
mod word;

pub use word::Word;

use cursor::Cursor;

/// After one of these, `&&` makes a condition.
const TESTS: [&str; 4] = ["[", "[[", "test", "grep"];

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// Files that `>` and `>>` write.
    pub written: Vec<Word>,
    /// In a condition, a loop, a function or a subshell, or beside `||`.
    pub is_conditional: bool,
}

impl Command {
    /// That of the command which does nothing, if there are only redirections.
    pub fn name(&self) -> &str {
        self.words.first().map_or(":", |word| &word.text)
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
    rest: Cursor<'s>,
    commands: Vec<Command>,
    command: Command,
    open_blocks: Vec<Block>,
    /// The last line of each here-document that starts after this line.
    heredoc_ends: Vec<String>,
}

pub fn commands(script: &str) -> Vec<Command> {
    let mut splitter = Splitter {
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
    splitter.commands
}

impl Splitter<'_> {
    fn end_command(&mut self) {
        let mut command = std::mem::take(&mut self.command);
        command.is_conditional |= !self.open_blocks.is_empty();
        if !command.words.is_empty() || !command.written.is_empty() {
            self.commands.push(command);
        }
    }

    fn operator(&mut self, first: char) {
        match first {
            '#' => drop(self.rest.take_line()),
            '<' | '>' => self.redirection(first),
            '\n' => {
                self.end_command();
                self.skip_heredocs();
            }
            '|' if self.rest.takes('|') => {
                self.command.is_conditional = true;
                self.end_command();
                self.command.is_conditional = true;
            }
            '&' if self.rest.takes('&') => {
                let is_conditional =
                    self.command.is_conditional || TESTS.contains(&self.command.name());
                self.end_command();
                self.command.is_conditional = is_conditional;
            }
            '(' => {
                self.end_command();
                self.open_blocks.push(Block::Other);
            }
            ')' => {
                self.end_command();
                self.open_blocks.pop_if(|block| *block != Block::Case);
            }
            ';' | '&' | '|' => self.end_command(),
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
        let Some(word) = word::read(&mut self.rest).pop() else {
            return;
        };
        match operator.as_str() {
            "<<" | "<<-" => self.heredoc_ends.push(word.text),
            ">" | ">>" | ">|" => self.command.written.push(word),
            _ => {}
        }
    }

    fn words(&mut self) {
        let words = word::read(&mut self.rest);
        let keyword = words.first().filter(|_| self.command.words.is_empty());
        match keyword.map(|word| word.text.as_str()) {
            Some("if" | "for" | "while" | "until" | "{") => self.open_blocks.push(Block::Other),
            Some("case") => self.open_blocks.push(Block::Case),
            Some("fi" | "done" | "}" | "esac") => drop(self.open_blocks.pop()),
            Some("then" | "else" | "elif" | "do") => {}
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
        assert_eq!(split("a <<END 2>b\nc\nEND\nd"), ["a", "d"]);
    }
}
