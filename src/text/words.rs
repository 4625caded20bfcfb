//! Small pieces of wording.

/// "1 package", "2 packages".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "; did you mean `x`?" when a candidate is close to `word`, else nothing.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let lower = word.to_lowercase();
    let (length, most_edits) = (word.chars().count(), word.len().div_ceil(3));
    let letters = |text: &str| text.bytes().map(u64::from).sum::<u64>();
    candidates
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= most_edits)
        // Of equally close ones, swapped letters are likelier than a wrong one.
        .map(|candidate| {
            let other = candidate.to_lowercase();
            (
                strsim::damerau_levenshtein(&lower, &other),
                letters(&other) != letters(&lower),
                candidate,
            )
        })
        .filter(|(distance, ..)| *distance <= most_edits)
        .min()
        .map_or_else(String::new, |(.., best)| {
            format!("; did you mean `{best}`?")
        })
}

/// Upstream's text may have escape codes, which a terminal would act on.
pub fn printable(text: &str) -> String {
    let is_code = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    let shown = |letter: char| {
        if is_code(letter) {
            letter.escape_debug().to_string()
        } else {
            letter.to_string()
        }
    };
    text.chars().map(shown).collect()
}

/// `amount` as a share of `limit`.
pub fn bar(amount: f64, limit: f64) -> String {
    const BAR_WIDTH: usize = 16;
    let filled = ((amount / limit * BAR_WIDTH as f64).round() as usize).min(BAR_WIDTH);
    "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled)
}
