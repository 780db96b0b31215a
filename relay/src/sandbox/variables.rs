//! Which variables a sandboxed program does not get.

use std::fs;

use super::spec::Sandbox;

/// A name that has one of these words between its underscores is taken for that of a secret.
const SECRET_WORDS: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY"];
const SECRET_ENDINGS: [&str; 6] = ["_KEY", "_KEY_ID", "_PAT", "_AUTH", "PASSWORD", "TOKEN"];
/// These lead to programs outside the sandbox.
const ADDRESSES: [&str; 4] = ["SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"];

/// The names of the variables to remove. `command_line` is that of the sandboxed program.
pub fn withheld(sandbox: &Sandbox, command_line: &str) -> Vec<String> {
    // A variable that the CLI's own settings name, such as the key of a model provider, is part of its login.
    let mut settings = String::new();
    let mut prefixes: &[&str] = &[];
    if let Some(cli) = &sandbox.own_cli {
        prefixes = cli.variable_prefixes;
        settings += command_line;
        let own_files = cli.settings_files.iter().map(|(name, _)| cli.folder.join(name));
        for file in own_files.chain(cli.other_settings.iter().cloned()) {
            settings += "\n";
            settings += &fs::read_to_string(file).unwrap_or_default();
        }
    }
    let mut names = Vec::new();
    for name in sandbox.environment.iter().filter_map(|(name, _)| name.to_str()) {
        let is_the_clis = prefixes.iter().any(|prefix| name.starts_with(prefix)) || has_word(&settings, name);
        let is_granted = sandbox.grants.variables.iter().any(|granted| granted == name);
        if !is_granted && (ADDRESSES.contains(&name) || (looks_secret(name) && !is_the_clis)) {
            names.push(name.to_owned());
        }
    }
    names
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    name.split('_').any(|word| SECRET_WORDS.contains(&word)) || SECRET_ENDINGS.iter().any(|end| name.ends_with(end))
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|found| found == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name() {
        for name in ["GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "PGPASSWORD", "npm_config__authToken"] {
            assert!(looks_secret(name), "{name}");
        }
        for name in ["PATH", "PWD", "MAX_THINKING_TOKENS", "GIT_CONFIG_KEY_0", "GIT_AUTHOR_NAME", "KEYMAP"] {
            assert!(!looks_secret(name), "{name}");
        }
    }
}
