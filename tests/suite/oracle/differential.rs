//! `list` against real Nix, on recipes that were not written for this tool.
//!
//! `ROCM_SCOPE_SAMPLE` is the number of recipes to take from `pkgs/by-name`. With it, the large
//! scopes are compared too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::scopes::Scope;
use crate::support::seeded::sample_of_nixpkgs;
use crate::support::{Outcome, nix, tool};

tests! {
    [Nixpkgs] => [recipes_by_name_agree_with_nix, other_scopes_agree_with_nix],
}

const USUAL_SAMPLE: usize = 100;
/// More would spend the evaluator's budget.
const RECIPES_PER_SCOPE: usize = 600;
const SMALL_SCOPES: [&str; 3] = [
    "applications/networking/instant-messengers/pidgin/pidgin-plugins",
    "desktops/enlightenment",
    "development/rocm-modules",
];
const LARGE_SCOPES: [&str; 3] = ["desktops/lomiri", "desktops/xfce", "desktops/pantheon"];

#[derive(Default)]
struct Tally {
    packages: usize,
    with_unknown: usize,
    values: usize,
    wrong_values: Vec<String>,
    false_errors: Vec<String>,
    dropped: Vec<String>,
}

/// Of each attribute that Nix can read. Without `names`, all are asked for.
fn facts_from_nix(
    scope: &Path,
    names: Option<Vec<String>>,
    instantiate: bool,
) -> BTreeMap<String, Value> {
    let mut remaining = names.unwrap_or_else(|| names_from_nix(scope));
    let mut facts = BTreeMap::new();
    while !remaining.is_empty() {
        let expression = format!(
            "import {} {{ nixpkgs = {}; scope = {}; instantiate = {instantiate}; names = builtins.fromJSON ''{}''; }}",
            nix::expression_file("differential/facts"),
            nix::nixpkgs().display(),
            scope.display(),
            json!(remaining)
        );
        let log = nix::try_eval(&expression).stderr;
        for line in log
            .lines()
            .filter_map(|line| line.strip_prefix("trace: facts "))
        {
            let (name, fields) = line.split_once(' ').unwrap();
            facts.insert(name.to_owned(), serde_json::from_str(fields).unwrap());
        }
        let started = log
            .lines()
            .filter(|line| line.starts_with("trace: start "))
            .count();
        assert!(started > 0, "{log}");
        remaining.drain(..started);
    }
    facts
}

fn names_from_nix(scope: &Path) -> Vec<String> {
    let expression = format!(
        "builtins.attrNames ((import {} {{ config = {{ }}; overlays = [ ]; }}).callPackage {} {{ }})",
        nix::nixpkgs().display(),
        scope.display()
    );
    serde_json::from_value(nix::eval(&expression)).unwrap()
}

impl Tally {
    fn add_scope(&mut self, scope: &Path) {
        let outcome = Outcome::of(tool().args(["list", "--json", "--scope"]).arg(scope));
        assert!(outcome.stdout.starts_with('{'), "{}", outcome.stderr);
        let listing = outcome.json();
        let packages = listing["packages"].as_array().unwrap();
        let ours = BTreeMap::from_iter(
            packages
                .iter()
                .map(|package| (package["name"].as_str().unwrap(), package)),
        );
        for (name, real) in facts_from_nix(scope, None, false) {
            match ours.get(name.as_str()) {
                _ if real["is_package"] == false => {}
                Some(listed) => self.add_package(&name, listed, &real),
                None => self.dropped.push(name),
            }
        }
        self.add_errors(scope, &outcome.stderr, &ours);
    }

    fn add_package(&mut self, name: &str, listed: &Value, real: &Value) {
        let unknown = listed["unknown"].as_array().unwrap();
        self.packages += 1;
        self.with_unknown += usize::from(!unknown.is_empty());
        if !unknown.iter().any(|entry| entry["field"] == "version") {
            self.compare(name, "version", &listed["version"], real);
        }
        let is_source_known = !unknown.iter().any(|entry| entry["field"] == "source");
        for field in ["owner", "repo", "rev", "hash", "submodules"] {
            let ours = &listed["source"][field];
            // Nix does not take a download's address apart.
            if is_source_known && !ours.is_null() && !real[field].is_null() {
                self.compare(name, field, ours, real);
            }
        }
    }

    fn compare(&mut self, name: &str, field: &str, ours: &Value, real: &Value) {
        self.values += 1;
        // A hash is listed as it is written, and nixpkgs' fetchers drop this prefix.
        let plain = |value: &Value| value.to_string().replace("sha256:", "");
        if plain(ours) != plain(&real[field]) {
            self.wrong_values
                .push(format!("{name}: {field} is {}, not {ours}", real[field]));
        }
    }

    /// An error is false if Nix instantiates a package whose directory it is in. So is one that is in no package's.
    fn add_errors(&mut self, scope: &Path, stderr: &str, ours: &BTreeMap<&str, &Value>) {
        let places = stderr
            .lines()
            .filter_map(|line| line.trim().strip_prefix("--> "));
        for place in BTreeSet::from_iter(places) {
            let holds_it = |package: &Value| {
                package["file"].as_str().is_some_and(|file| {
                    Path::new(place).starts_with(scope.join(file).parent().unwrap())
                })
            };
            let owners = ours.iter().filter(|(name, package)| {
                holds_it(package) || place.contains(&format!("/{name}/"))
            });
            let owners = Vec::from_iter(owners.map(|(name, _)| (*name).to_owned()));
            if facts_from_nix(scope, Some(owners.clone()), true).len() == owners.len() {
                self.false_errors.push(place.to_owned());
            }
        }
    }

    fn assert_sound(&self) {
        println!(
            "{} packages, {} values compared; {} wrong, {} false errors, {} dropped; some field unknown for {}",
            self.packages,
            self.values,
            self.wrong_values.len(),
            self.false_errors.len(),
            self.dropped.len(),
            self.with_unknown
        );
        let all = [&self.wrong_values, &self.false_errors, &self.dropped];
        assert!(
            all.iter().all(|list| list.is_empty()),
            "wrong, false errors, dropped: {all:#?}"
        );
        assert!(self.values > self.packages, "next to nothing was compared");
    }
}

fn recipes_by_name() -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(nix::nixpkgs().join("pkgs/by-name"))
        .min_depth(3)
        .max_depth(3)
        .sort_by_file_name();
    let files = files.into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.ends_with("package.nix")).collect()
}

fn member(recipe: &Path) -> String {
    let name = recipe.parent().unwrap().file_name().unwrap();
    format!("  {name:?} = callPackage (/. + {recipe:?}) {{ }};\n")
}

fn recipes_by_name_agree_with_nix() {
    let chosen = sample_of_nixpkgs(recipes_by_name(), USUAL_SAMPLE);
    let mut tally = Tally::default();
    for recipes in chosen.chunks(RECIPES_PER_SCOPE) {
        let members = String::from_iter(recipes.iter().map(|recipe| member(recipe)));
        tally.add_scope(&Scope::of_file(format!("{{ callPackage }}:\n{{\n{members}}}\n")).dir);
    }
    tally.assert_sound();
    assert!(
        tally.packages * 10 > chosen.len() * 9,
        "Nix read only {}",
        tally.packages
    );
    assert!(
        tally.with_unknown * 4 < tally.packages,
        "too much is unknown"
    );
}

fn other_scopes_agree_with_nix() {
    let mut tally = Tally::default();
    let takes_all = std::env::var_os("ROCM_SCOPE_SAMPLE").is_some();
    for scope in SMALL_SCOPES
        .into_iter()
        .chain(LARGE_SCOPES.into_iter().filter(|_| takes_all))
    {
        tally.add_scope(&nix::nixpkgs().join("pkgs").join(scope));
    }
    tally.assert_sound();
}
