//! The plain uses of `sed -i`: `s/…/…/` and `/…/d`, with a basic expression.

use regex_lite::{NoExpand, Regex};

use super::shell::Word;
use crate::model::build::HOLE;

pub struct SedCall<'w> {
    pub files: Vec<&'w Word>,
    pub is_in_place: bool,
    /// `None` unless every script is understood.
    edits: Option<Vec<LineEdit>>,
    /// What each script looks for, which is often known where its replacement is not.
    patterns: Option<Vec<Regex>>,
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
                "-e" | "--expression" => scripts.push(words.next().map(|word| word.text.as_str())),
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
            scripts.push(Some(files.remove(0).text.as_str()));
        }
        let parsed: Option<Vec<_>> = scripts
            .into_iter()
            .map(|script| parse_script(script.filter(|_| is_plain)?))
            .collect();
        let (patterns, edits): (Option<_>, Option<Vec<_>>) =
            parsed.map(|scripts| scripts.into_iter().unzip()).unzip();
        Self {
            files,
            is_in_place,
            edits: edits.and_then(|edits| edits.into_iter().collect()),
            patterns,
        }
    }

    /// Whether it is certain to leave `text` as it is.
    pub fn finds_nothing_in(&self, text: &str) -> bool {
        let is_found = |pattern: &Regex| text.split('\n').any(|line| pattern.is_match(line));
        self.patterns
            .as_ref()
            .is_some_and(|patterns| !patterns.iter().any(is_found))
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

/// Its pattern, and its edit if that is plain.
fn parse_script(script: &str) -> Option<(Regex, Option<LineEdit>)> {
    let mut letters = script.strip_prefix('s').unwrap_or(script).chars();
    let separator = letters.next().filter(char::is_ascii_punctuation)?;
    let fields = fields(letters.as_str(), separator);
    match (script.starts_with('s'), fields.as_slice()) {
        (true, [from, to, flags]) if matches!(flags.as_str(), "" | "g") => {
            let pattern = expression(from)?;
            // Among alternatives sed takes the longest, and `Regex` the first.
            let is_plain = !to.contains(['&', '\\', '\n', HOLE])
                && !from.contains("\\|")
                && !from.contains("\\(");
            let edit = is_plain.then(|| LineEdit::Replace {
                pattern: pattern.clone(),
                text: to.clone(),
                everywhere: flags == "g",
            });
            Some((pattern, edit))
        }
        (false, [pattern, command]) if separator == '/' && command == "d" => {
            expression(pattern).map(|pattern| (pattern.clone(), Some(LineEdit::Delete(pattern))))
        }
        _ => None,
    }
}

impl LineEdit {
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
    let (mut translated, mut rest) = (String::new(), basic);
    let mut is_at_start = true;
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let is_at_end = rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
        let literal = |letter: char| regex_lite::escape(letter.encode_utf8(&mut [0; 4]));
        let piece = match letter {
            '\n' | HOLE => return None,
            '[' => {
                rest = rest.strip_prefix("[:space:]]")?;
                r"\s".to_owned()
            }
            '\\' => {
                let escaped = rest.chars().next()?;
                rest = &rest[escaped.len_utf8()..];
                match escaped {
                    '(' | ')' | '|' => escaped.to_string(),
                    '.' | '*' | '[' | ']' | '^' | '$' | '\\' => literal(escaped),
                    _ => return None,
                }
            }
            '*' if is_at_start || translated == "^" => literal(letter),
            '.' | '*' => letter.to_string(),
            '^' if is_at_start => letter.to_string(),
            '$' if is_at_end => letter.to_string(),
            _ => literal(letter),
        };
        is_at_start = piece == "(" || piece == "|";
        translated += &piece;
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
    fn a_pattern_is_read_whatever_replaces_it() {
        for (script, finds_nothing) in [
            (r"'s,^\([[:space:]]*$PATH=\).*$,\1x,'", false),
            (r"'s,^\($PATH=\).*$,\1x,'", true),
            (r"'s,\(bin\|lib\),&,g'", true),
            (r"'s,\(bin\|usr\),&,g'", false),
            ("\"s,gone,$out,\"", true),
            // Unknown, and so not certain.
            ("\"s,$gone,x,\"", false),
            ("'s,[xy],z,'", false),
        ] {
            let command =
                crate::replay::shell::commands(&format!("sed -i {script} file")).remove(0);
            let call = super::SedCall::parse(command.arguments());
            assert_eq!(
                call.finds_nothing_in("a\n  $PATH=/usr;\n"),
                finds_nothing,
                "{script}"
            );
        }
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
