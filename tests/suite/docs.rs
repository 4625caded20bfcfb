//! The manual says what is true.

use std::path::Path;

use crate::support::{Outcome, PROJECT, assert_has, read, snapshot, tool, write};

tests! {
    [] => [every_link_leads_to_a_file, the_picture_is_current, every_check_code_is_explained],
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

fn the_picture_is_current() {
    let picture = Outcome::of(
        tool()
            .args(["graph", "--format", "mermaid"])
            .current_dir(PROJECT),
    )
    .ok()
    .stdout;
    let page = read(Path::new(PROJECT).join("docs/graph.md"));
    assert_current(
        "docs/graph.md",
        &format!(
            "{}```mermaid\n{picture}```\n",
            page.split_once("```mermaid").unwrap().0
        ),
    );
}

fn every_check_code_is_explained() {
    let [source, page] =
        ["src/check/finding.rs", "docs/checks.md"].map(|file| read(Path::new(PROJECT).join(file)));
    let list = source
        .split_once("CODES")
        .unwrap()
        .1
        .split_once("];")
        .unwrap()
        .0;
    let codes = Vec::from_iter(list.split('"').skip(1).step_by(2));
    codes
        .iter()
        .for_each(|code| assert_has(&page, &[&format!("\n| `{code}` |")]));
    assert_eq!(page.matches("\n| `").count(), codes.len());
}
