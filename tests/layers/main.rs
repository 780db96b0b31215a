//! Imports point down only. docs/architecture.md has the reasons for the layers.

mod imports;

use std::{collections::BTreeSet, fs, path::Path};

use imports::{Crate, ModulePath};

/// The modules of `src/`. Each may use only those after it.
const LAYERS: [&str; 14] = [
    "cli",
    "console",
    "dashboard",
    "app",
    "server",
    "launch",
    "discovery",
    "diagnostics",
    "config",
    "git",
    "programs",
    "markdown",
    "room_snapshot",
    "signals",
];

/// Each library, and the only module of `src/` that may know it.
const CONFINED_LIBRARIES: [(&str, &str); 4] =
    [("clap", "cli"), ("rustyline", "console"), ("ratatui_core", "dashboard"), ("axum", "server")];

const CRATE_ROOTS: [&str; 8] = [
    "src/main.rs",
    "archives/src/lib.rs",
    "mcp/src/lib.rs",
    "model/src/lib.rs",
    "protocol/src/lib.rs",
    "relay/src/lib.rs",
    "room/src/lib.rs",
    "work/src/lib.rs",
];

fn read_crate(root: &str) -> Crate {
    Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root))
}

fn layer_of(module: &ModulePath) -> Option<usize> {
    let name = module.first()?;
    Some(LAYERS.iter().position(|layer| layer == name).unwrap_or_else(|| panic!("give {name} a place in LAYERS")))
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let program = read_crate("src/main.rs");
    for module in program.modules() {
        for used in program.modules_used_by(module) {
            assert!(layer_of(module) <= layer_of(&used), "{} uses {}", module.join("::"), used.join("::"));
        }
    }
}

#[test]
fn a_library_stays_in_its_layer() {
    let program = read_crate("src/main.rs");
    for (library, layer) in CONFINED_LIBRARIES {
        let users: Vec<&ModulePath> = program.modules().filter(|module| program.names(module, library)).collect();
        assert!(!users.is_empty(), "nothing uses {library}");
        for user in users {
            assert!(user.first().is_some_and(|name| name == layer), "{} uses {library}", user.join("::"));
        }
    }
}

#[test]
fn the_crates_that_decide_have_no_way_to_do_io() {
    for name in ["room", "work"] {
        let manifest = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("Cargo.toml")).unwrap();
        for forbidden in ["axum", "reqwest", "tokio", "agent-room-archives", "agent-room-relay"] {
            assert!(!manifest.contains(forbidden), "{name} depends on {forbidden}");
        }
        let deciding = read_crate(&format!("{name}/src/lib.rs"));
        for module in deciding.modules() {
            for forbidden in ["std::fs", "std::io", "std::net", "std::process", "std::thread"] {
                assert!(!deciding.names(module, forbidden), "{name}::{} uses {forbidden}", module.join("::"));
            }
        }
    }
}

#[test]
fn the_dashboards_model_and_view_do_no_io() {
    let program = read_crate("src/main.rs");
    let pure = ["model", "view"].map(|part| ["dashboard", part].map(String::from));
    for module in program.modules().filter(|module| pure.iter().any(|part| module.starts_with(part))) {
        for forbidden in ["std::fs", "std::io", "std::process", "tokio", "crate::discovery", "crate::launch"] {
            assert!(!program.names(module, forbidden), "{} uses {forbidden}", module.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut cycles = BTreeSet::new();
    for root in CRATE_ROOTS {
        let source = read_crate(root);
        let mut cleared = BTreeSet::new();
        for module in source.modules() {
            if let Some(cycle) = find_cycle(&source, &mut vec![module.clone()], &mut cleared) {
                cycles.insert(format!("{root}: {cycle}"));
            }
        }
    }
    assert!(cycles.is_empty(), "{cycles:#?}");
}

/// Follows the imports from the end of `trail`. No cycle can be reached from a module in `cleared`.
fn find_cycle(source: &Crate, trail: &mut Vec<ModulePath>, cleared: &mut BTreeSet<ModulePath>) -> Option<String> {
    let module = trail.last()?.clone();
    if cleared.contains(&module) {
        return None;
    }
    for used in source.modules_used_by(&module) {
        if let Some(start) = trail.iter().position(|earlier| *earlier == used) {
            let names: Vec<String> = trail[start..].iter().chain([&used]).map(|path| path.join("::")).collect();
            return Some(names.join(" -> "));
        }
        trail.push(used);
        if let Some(cycle) = find_cycle(source, trail, cleared) {
            return Some(cycle);
        }
        trail.pop();
    }
    cleared.insert(module);
    None
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_a_path_in_an_expression() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lib.rs"), "mod a; mod b; pub use b::*;").unwrap();
    fs::write(folder.path().join("a.rs"), "use crate::{Thing as Other};").unwrap();
    fs::write(folder.path().join("b.rs"), "pub struct Thing; fn f() { super::a::g() }").unwrap();
    let source = Crate::read(&folder.path().join("lib.rs"));
    assert_eq!(find_cycle(&source, &mut vec![vec!["a".into()]], &mut BTreeSet::new()).unwrap(), "a -> b -> a");
}
