//! The text of a scope's `default.nix`.

use crate::model::config::{Settings, SpannedText, Stdenv};
use crate::text::{nix_attr, nix_list, nix_string};

/// What the file imports, from the scope's directory.
pub const SCOPE_LIBRARY: &str = "../../nix/scope.nix";

fn list(names: &[SpannedText]) -> String {
    nix_list(names.iter().map(|name| name.get_ref().as_str()))
}

/// The function of `nix/scope.nix` that calls a recipe with this stdenv.
fn caller(stdenv: Stdenv) -> &'static str {
    match stdenv {
        Stdenv::Rocm => "call.withRocmStdenv",
        Stdenv::Default => "call.withDefaultStdenv",
        Stdenv::Python => "call.withPython",
        Stdenv::Bootstrap => "call.forBootstrap",
    }
}

fn directory_path(name: &str) -> String {
    if name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_+.".contains(c))
    {
        format!("./{name}")
    } else {
        format!("(./. + {})", nix_string(&format!("/{name}")))
    }
}

fn group(title: &str, lines: impl Iterator<Item = (String, String)>) -> String {
    let body: String = lines
        .map(|(name, value)| format!("{} = {value};\n", nix_attr(&name)))
        .collect();
    if body.is_empty() {
        body
    } else {
        format!("\n# {title}\n{body}")
    }
}

/// Unformatted.
pub fn render(settings: &Settings, recipes: &[String]) -> String {
    let own = recipes.iter().map(|name| {
        let stdenv = settings
            .packages
            .get(name.as_str())
            .map(|recipe| recipe.stdenv)
            .unwrap_or_default();
        (
            name.clone(),
            format!("{} {}", caller(stdenv), directory_path(name)),
        )
    });
    let reused = settings.reused.iter().map(|(name, reused)| {
        let file = nix_string(reused.file.as_ref().unwrap_or(name.get_ref()));
        let package = format!("{} (call.olderRecipe {file})", caller(reused.stdenv));
        let adjusted = reused.adjust.as_ref().map(|adjust| {
            format!(
                "({package}).overrideAttrs (import {})",
                directory_path(adjust)
            )
        });
        (name.get_ref().clone(), adjusted.unwrap_or(package))
    });
    let aliases = settings.aliases.iter().map(|(name, target)| {
        let path: Vec<String> = target.get_ref().split('.').map(nix_attr).collect();
        (name.get_ref().clone(), format!("self.{}", path.join(".")))
    });
    let gpus = &settings.gpus;
    let families: String = gpus
        .families
        .iter()
        .map(|(name, targets)| format!("{} = {};\n", nix_attr(name.get_ref()), list(targets)))
        .collect();
    let families = if families.is_empty() {
        families
    } else {
        format!("gpuFamilies = {{\n{families}}};\n")
    };
    let members = [
        group("Recipes", own),
        group(
            "Recipes of nixpkgs' older set, called with this scope",
            reused,
        ),
        group("Aliases", aliases),
    ];
    format!(
        "{{ pkgs }}:\n\nimport {SCOPE_LIBRARY} {{\ninherit pkgs;\nsourcesFile = ./sources.json;\n\n\
         gpuTargets = {};\n{families}\nmembers = self: call: {{{}}};\n}}\n",
        list(&gpus.targets),
        members.concat(),
    )
}
