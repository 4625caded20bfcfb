//! The lines of a stream of any length.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

/// Hands `take` the first `most` bytes of each line, and the line's whole length. Neither has the line's end.
pub fn for_each_line(
    mut reader: impl BufRead,
    most: u64,
    mut take: impl FnMut(&str, u64) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut start = Vec::new();
    loop {
        start.clear();
        let mut length = reader.by_ref().take(most).read_until(b'\n', &mut start)?;
        if length == 0 {
            return Ok(());
        }
        if start.pop_if(|last| *last == b'\n').is_some() {
            length -= 1;
        } else {
            length += reader.skip_until(b'\n')?.saturating_sub(1);
        }
        if take(&String::from_utf8_lossy(&start), length as u64).is_break() {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_and_counted() {
        let mut lines = Vec::new();
        for_each_line(&b"ab\nabcdefg\n\nz"[..], 4, |line, length| {
            lines.push(format!("{line} {length}"));
            ControlFlow::Continue(())
        })
        .unwrap();
        assert_eq!(lines, ["ab 2", "abcd 7", " 0", "z 1"]);
    }
}
