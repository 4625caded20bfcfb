//! The plain uses of `sed -i`: `s/…/…/` and `/…/d`, with a basic expression that has no groups.

use regex_lite::{NoExpand, Regex};

use super::shell::Word;

pub struct SedCall<'w> {
    pub files: Vec<&'w Word>,
    pub is_in_place: bool,
    /// `None` unless every script is understood.
    edits: Option<Vec<LineEdit>>,
}

enum LineEdit {
    Replace {
        pattern: Regex,
        text: String,
        everywhere: bool,
    },
    Delete(Regex),
}

impl<'w> SedCall<'w> {
    pub fn parse(arguments: &'w [Word]) -> Self {
        let (mut scripts, mut files) = (Vec::new(), Vec::new());
        let (mut is_in_place, mut is_plain) = (false, true);
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.text.as_str() {
                "-i" | "--in-place" => is_in_place = true,
                "-e" | "--expression" => scripts.push(words.next().and_then(Word::known)),
                "-f" | "--file" => scripts.push(words.next().and(None)),
                option if option.starts_with("--expression=") || option.starts_with("--file=") => {
                    scripts.push(None)
                }
                option if option.starts_with('-') => {
                    let letters = option
                        .strip_prefix('-')
                        .filter(|letters| !letters.starts_with('-'));
                    let has_i = letters.map_or(option.starts_with("--in-place"), |letters| {
                        letters.contains('i')
                    });
                    // After `i` come the letters of a backup's ending.
                    if !has_i && letters.is_some_and(|letters| letters.ends_with(['e', 'f'])) {
                        scripts.push(words.next().and(None));
                    }
                    is_in_place |= has_i;
                    is_plain = false;
                }
                _ => files.push(word),
            }
        }
        if scripts.is_empty() && !files.is_empty() {
            scripts.push(files.remove(0).known());
        }
        let edits = scripts
            .into_iter()
            .map(|script| LineEdit::parse(script.filter(|_| is_plain)?));
        Self {
            files,
            is_in_place,
            edits: edits.collect(),
        }
    }

    /// `None` if it is not understood.
    pub fn edited(&self, text: &str) -> Option<String> {
        let edits = self.edits.as_ref()?;
        let mut edited = String::new();
        for whole in text.split_inclusive('\n') {
            let line = whole.strip_suffix('\n').unwrap_or(whole);
            if let Some(new) = edits
                .iter()
                .try_fold(line.to_owned(), |line, edit| edit.apply(line))
            {
                edited += &new;
                edited += &whole[line.len()..];
            }
        }
        Some(edited)
    }
}

impl LineEdit {
    fn parse(script: &str) -> Option<Self> {
        let mut letters = script.strip_prefix('s').unwrap_or(script).chars();
        let separator = letters.next().filter(char::is_ascii_punctuation)?;
        let fields = fields(letters.as_str(), separator);
        match (script.starts_with('s'), fields.as_slice()) {
            (true, [from, to, flags])
                if matches!(flags.as_str(), "" | "g") && !to.contains(['&', '\\', '\n']) =>
            {
                Some(Self::Replace {
                    pattern: expression(from)?,
                    text: to.clone(),
                    everywhere: flags == "g",
                })
            }
            (false, [pattern, command]) if separator == '/' && command == "d" => {
                expression(pattern).map(Self::Delete)
            }
            _ => None,
        }
    }

    /// `None` for a line that is deleted.
    fn apply(&self, line: String) -> Option<String> {
        match self {
            Self::Replace {
                pattern,
                text,
                everywhere,
            } => Some(
                pattern
                    .replacen(&line, usize::from(!everywhere), NoExpand(text))
                    .into_owned(),
            ),
            Self::Delete(pattern) => (!pattern.is_match(&line)).then_some(line),
        }
    }
}

fn fields(text: &str, separator: char) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some(next) if next == separator => field.push(next),
                next => field.extend(['\\'].into_iter().chain(next)),
            },
            _ if letter == separator => fields.push(std::mem::take(&mut field)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}

fn expression(basic: &str) -> Option<Regex> {
    let (mut translated, mut letters) = (String::new(), basic.chars().peekable());
    while let Some(letter) = letters.next() {
        let literal = match letter {
            '[' | '\n' => return None,
            '\\' => letters
                .next()
                .filter(|escaped| ".*[]^$\\".contains(*escaped))?,
            '*' if matches!(translated.as_str(), "" | "^") => letter,
            '.' | '*' => {
                translated.push(letter);
                continue;
            }
            '^' | '$'
                if (letter == '^' && translated.is_empty())
                    || (letter == '$' && letters.peek().is_none()) =>
            {
                translated.push(letter);
                continue;
            }
            _ => letter,
        };
        translated += &regex_lite::escape(literal.encode_utf8(&mut [0; 4]));
    }
    Regex::new(&translated).ok().filter(|_| !basic.is_empty())
}

#[cfg(test)]
mod tests {
    fn edited(options: &str) -> Option<String> {
        let command = crate::replay::shell::commands(&format!("sed {options} file")).remove(0);
        let call = super::SedCall::parse(command.arguments());
        assert_eq!(
            Vec::from_iter(call.files.iter().map(|word| word.text.as_str())),
            ["file"]
        );
        call.edited("a(b) a.c\n${x}/y\nlast")
    }

    #[test]
    fn plain_scripts_are_followed() {
        assert_eq!(edited("-i 's/a(b)/$1/'").unwrap(), "$1 a.c\n${x}/y\nlast");
        assert_eq!(
            edited(r"-i -e 's,a.,-,g' -e '/^${x}\/y$/d'").unwrap(),
            "-b) -c\nl-t"
        );
    }

    #[test]
    fn other_scripts_are_not() {
        for options in [
            r"-i 's/\(a\)/\1/'",
            "-Ei 's/a|b/c/'",
            "-i 's/a/&&/'",
            "-i 1d",
            "-ne p",
            "-i \"s/a/$b/\"",
        ] {
            assert_eq!(edited(options), None, "{options}");
        }
    }
}
