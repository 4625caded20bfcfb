//! Text as data in generated Nix, shell code and Markdown.

/// A Nix string literal that evaluates to exactly `text`.
pub fn nix_string(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace("${", "\\${")
        .replace('\n', "\\n")
        .replace('\r', "\\r");
    format!("\"{escaped}\"")
}

pub fn nix_list<'t>(items: impl IntoIterator<Item = &'t str>) -> String {
    format!(
        "[ {}]",
        items
            .into_iter()
            .map(|item| nix_string(item) + " ")
            .collect::<String>()
    )
}

/// An attribute name, quoted only where it must be.
pub fn nix_attr(name: &str) -> String {
    const KEYWORDS: [&str; 10] = [
        "assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with",
    ];
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && !KEYWORDS.contains(&name);
    if is_plain {
        name.to_owned()
    } else {
        nix_string(name)
    }
}

/// One word for a POSIX shell, quoted only where it must be.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./=+:,@%".contains(c));
    if is_plain {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .fold(least, usize::max),
    )
}

/// Inline code in Markdown, on one line.
pub fn markdown_code(text: &str) -> String {
    let (fence, space) = (
        fence(text, 1),
        if text.contains('`') || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!(
        "{fence}{space}{}{space}{fence}",
        text.replace(['\r', '\n'], " ")
    )
}

pub fn markdown_block(text: &str) -> String {
    format!("{0}\n{text}\n{0}\n", fence(text, 3))
}
