//! The modules of `src/` are layers: each imports only from those before it.

use std::fs;
use std::path::Path;

const LAYERS: &[&str] = &[
    "base",
    "graph",
    "model",
    "finding",
    "catalogue",
    "lift",
    "engines",
    "scope",
    "rules",
    "link",
    "judge",
    "config",
    "describe",
    "adoption",
    "fix",
    "report",
    "diagnose",
    "pipeline",
    "cli",
];

/// The layer behind a name that follows `crate::`. `lib.rs` exports the types again.
fn layer_of(name: &str) -> usize {
    let layer = match name {
        "Error" | "Severity" => "base",
        "Finding" | "Format" | "Location" | "Report" => "report",
        "Audit" => "pipeline",
        module => module,
    };
    let position = LAYERS.iter().position(|known| *known == layer);
    position.unwrap_or_else(|| panic!("`{name}` is no layer: add it here and in architecture.md"))
}

fn first_name(path: &str) -> &str {
    let mut names = path
        .trim_start()
        .split(|letter: char| !letter.is_alphanumeric());
    names.next().unwrap()
}

/// The first name of each path that starts at `crate::`, as in `crate::a::b` and
/// `crate::{a, b::{c}}`.
fn imports(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let Some(group) = path.strip_prefix('{') else {
            names.push(first_name(path));
            continue;
        };
        names.push(first_name(group));
        let mut depth = 1;
        for (at, letter) in group.char_indices() {
            match letter {
                '{' => depth += 1,
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                ',' if depth == 1 => names.push(first_name(&group[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn grouped_and_inline_paths_count_as_imports() {
    let code = "use crate::{Error, fix::{a, b},\n report,\n};\nlet x = crate::cli::run();";
    assert_eq!(imports(code), ["Error", "fix", "report", "cli"]);
}

#[test]
fn no_layer_imports_from_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut back_edges = Vec::new();
    for entry in ignore::Walk::new(&source).map(Result::unwrap) {
        let file = entry.path().strip_prefix(&source).unwrap();
        let is_in_a_layer = file.components().count() > 1;
        if !is_in_a_layer || file.extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let own = layer_of(first_name(file.to_str().unwrap()));
        let code = fs::read_to_string(entry.path()).unwrap();
        for name in imports(&code) {
            if layer_of(name) > own {
                back_edges.push(format!("{} imports {name}", file.display()));
            }
        }
    }
    assert_eq!(back_edges, [""; 0]);
}

#[test]
fn the_manual_lists_the_layers_in_order() {
    let manual = include_str!("../../docs/architecture.md");
    let rows = LAYERS
        .iter()
        .map(|layer| manual.find(&format!("| `{layer}/` |")).expect(layer));
    assert!(rows.is_sorted());
}
