//! Letting the web UI's modules import a vendored package by its name, as the packages do among themselves.
//!
//! A browser resolves such a name only through an import map. That must be an inline script, which the content security
//! policy forbids. So the names are replaced as a module is served, and the files stay as their makers published them.

/// `scripts/vendor` copies these files.
const PACKAGES: [(&str, &str); 4] = [
    ("preact", "vendor/preact/dist/preact.mjs"),
    ("preact/hooks", "vendor/preact/hooks/dist/hooks.mjs"),
    ("@preact/signals", "vendor/@preact/signals/dist/signals.mjs"),
    ("@preact/signals-core", "vendor/@preact/signals-core/dist/signals-core.mjs"),
];

/// Turns `from "preact"` into `from "/web/vendor/…"`. A minified module has no space there.
pub fn resolve_imports(module: &str) -> String {
    let mut resolved = module.to_owned();
    for (name, path) in PACKAGES {
        for keyword in ["from ", "from"] {
            resolved = resolved.replace(&format!("{keyword}\"{name}\""), &format!("{keyword}\"/web/{path}\""));
        }
    }
    resolved
}
