//! Files that are kept from a model by their names. Their secrets need not look like secrets.

use std::path::Path;

const NAMES: [&str; 12] = [
    ".envrc",
    ".dev.vars",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    "credentials",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
];
const ENDINGS: [&str; 8] = [".env", ".pem", ".key", ".p12", ".pfx", ".tfvars", ".tfstate", ".tfstate.backup"];
/// `.env.example` and its like are meant to be read.
const SAMPLE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];

pub fn is_secret_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_variant_of_env = name.starts_with(".env.") && !SAMPLE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_variant_of_env || NAMES.contains(&&*name) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
