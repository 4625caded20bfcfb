//! The manual says what is true.

use std::path::Path;

use crate::support::{Outcome, PROJECT, read, snapshot, tool, write};

tests! {
    [] => [every_link_leads_to_a_file, the_picture_is_current, the_walk_through_a_release_shows_real_output],
}

fn every_link_leads_to_a_file() {
    let project = Path::new(PROJECT);
    let pages = snapshot(&project.join("docs"))
        .into_keys()
        .map(|page| project.join("docs").join(page));
    for page in pages.chain([project.join("README.md")]) {
        for link in read(&page)
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            assert!(
                link.starts_with("https:") || page.with_file_name(link).exists(),
                "{link} in {}",
                page.display()
            );
        }
    }
}

pub fn assert_current(page: &str, text: &str) {
    let path = Path::new(PROJECT).join(page);
    if std::env::var_os("BLESS").is_some() {
        write(&path, text);
    }
    assert_eq!(read(path), text, "run `BLESS=1 scripts/test docs`");
}

/// `page` with `text` in its block of `language`.
fn with_block(page: &str, language: &str, text: &str) -> String {
    let fence = format!("```{language}\n");
    let (before, rest) = page.split_once(&fence).unwrap();
    format!(
        "{before}{fence}{text}```{}",
        rest.split_once("```").unwrap().1
    )
}

fn the_picture_is_current() {
    let graph = |arguments: &[&str]| {
        Outcome::of(tool().arg("graph").args(arguments).current_dir(PROJECT))
            .ok()
            .stdout
    };
    // A page is narrow, so the picture is turned.
    let picture = graph(&["--needs", "hipblas", "--format", "mermaid"]).replacen(" LR", " TD", 1);
    let page = read(Path::new(PROJECT).join("docs/graph.md"));
    let page = with_block(&with_block(&page, "mermaid", &picture), "text", &graph(&[]));
    assert_current("docs/graph.md", &page);
}

fn the_walk_through_a_release_shows_real_output() {
    let [page, transcript] = [
        "docs/bumping.md",
        "tests/cases/bump/one-release/transcript.txt",
    ]
    .map(|file| read(Path::new(PROJECT).join(file)));
    let blocks = page
        .split("```console\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let mut recorded = transcript.lines();
    for line in blocks.flat_map(str::lines) {
        assert!(recorded.any(|other| other.ends_with(line)), "{line}");
    }
    assert!(recorded.count() < 10);
}
