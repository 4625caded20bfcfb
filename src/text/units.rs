//! Sizes and times as people write them.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// In bytes. `G`, `GB` and `GiB` all mean 2^30, as they do for memory.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let refusal =
        || format!("`{text}` is no size above zero; write it with a unit, as in 64G or 512 MiB");
    let has_unit = text.trim().ends_with(char::is_alphabetic);
    let size = parse_size::Config::new()
        .with_binary()
        .parse_size(text.trim());
    size.ok()
        .filter(|size| has_unit && *size > 0)
        .ok_or_else(refusal)
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    // To humantime a capital M is a month.
    let time = humantime::parse_duration(&text.trim().to_lowercase());
    time.ok().filter(|time| !time.is_zero()).ok_or_else(|| {
        format!("`{text}` is no time above zero; write it with a unit, as in 90m or 2h")
    })
}

pub fn show_mib(mib: u64) -> String {
    if mib < 1024 {
        format!("{mib} MiB")
    } else {
        format!("{:.1} GiB", mib as f64 / 1024.0)
    }
}

pub fn show_time(seconds: f64) -> String {
    match seconds.round() as u64 {
        whole @ ..60 => format!("{whole}s"),
        whole @ ..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        whole => format!("{}h{:02}m", whole / 3600, whole % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_amount_agree() {
        for text in ["64G", "64 GiB", "64gb", "65536M", "0.0625T"] {
            assert_eq!(parse_size(text), Ok(64 << 30), "{text}");
        }
        for text in ["90m", "90M", "1h30m", "1.5h", "90 min", "5400s"] {
            assert_eq!(parse_time(text), Ok(Duration::from_secs(5400)), "{text}");
        }
        for text in [
            "", "64", "0s", "0G", "-1h", "lots", "1e99G", "1,500G", "1,5h",
        ] {
            assert!(
                parse_size(text).is_err() && parse_time(text).is_err(),
                "{text}"
            );
        }
    }
}
