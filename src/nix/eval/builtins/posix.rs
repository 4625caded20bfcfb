//! From POSIX's extended regular expressions to those of regex-lite.

use std::iter::Peekable;
use std::str::Chars;

/// `None` where the two would disagree, as on `*?`, `(?:` and `\d`.
pub fn respelled(pattern: &str) -> Option<String> {
    let (mut letters, mut text) = (pattern.chars().peekable(), String::new());
    while let Some(letter) = letters.next() {
        text.push(letter);
        match letter {
            '\\' => text.push(letters.next_if(|next| r".[\()*+?{|^$".contains(*next))?),
            '(' | '*' | '+' | '?' | '}' if letters.peek() == Some(&'?') => return None,
            '[' => add_brackets(&mut letters, &mut text)?,
            _ => {}
        }
    }
    Some(text)
}

/// In them a backslash is a letter like any other.
fn add_brackets(letters: &mut Peekable<Chars<'_>>, text: &mut String) -> Option<()> {
    text.extend(letters.next_if_eq(&'^'));
    if letters.next_if_eq(&']').is_some() {
        text.push_str(r"\]");
    }
    loop {
        match letters.next()? {
            ']' => break,
            '[' if letters.peek() == Some(&':') => {
                text.push('[');
                text.extend(letters.by_ref().take_while(|letter| *letter != ']'));
                text.push(']');
            }
            '[' if matches!(letters.peek(), Some('.' | '=')) => return None,
            letter @ ('\\' | '[' | '&' | '~') => text.extend(['\\', letter]),
            letter => text.push(letter),
        }
    }
    text.push(']');
    Some(())
}
