//! The tools that read, list and search the model's folder.

use agent_room_protocol::{activity::StepKind, text};
use anyhow::{Context, Result, ensure};
use regex::RegexBuilder;
use serde_json::{Value, json};

use super::folder::Folder;

/// A longer line is minified code or data.
const MAX_LINE_BYTES: usize = 2000;
const MAX_MATCH_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub enum FileTool {
    Read,
    List,
    Search,
}

impl FileTool {
    pub const ALL: [Self; 3] = [Self::Read, Self::List, Self::Search];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read_file",
            Self::List => "list_files",
            Self::Search => "search_files",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Read => "Read a text file in your folder, or an attached one.",
            Self::List => "List the files in your folder, or in a part of it.",
            Self::Search => "Find the lines that match a regular expression, in your folder or a part of it.",
        }
    }

    pub fn parameters(self) -> Value {
        let string = json!({"type": "string"});
        let first_line = json!({"type": "integer", "description": "The line to start at."});
        let (properties, required): (Value, &[&str]) = match self {
            Self::Read => (json!({"path": string, "line": first_line}), &["path"]),
            Self::List => (json!({"path": string}), &[]),
            Self::Search => (json!({"pattern": string, "path": string}), &["pattern"]),
        };
        json!({"type": "object", "properties": properties, "required": required})
    }

    /// The call as people see it.
    pub fn step(self, arguments: &Value) -> (StepKind, String) {
        let path = path_in(arguments);
        let pattern = arguments["pattern"].as_str().unwrap_or_default();
        match self {
            Self::Read | Self::List => (StepKind::Read, path.into()),
            Self::Search if path == "." => (StepKind::Search, pattern.into()),
            Self::Search => (StepKind::Search, format!("{pattern} in {path}")),
        }
    }

    /// The result has about `max_bytes` at most, and says what it leaves out.
    pub fn call(self, folder: &mut Folder, arguments: &Value, max_bytes: usize) -> Result<String> {
        let path = path_in(arguments);
        let page = Page { text: String::new(), max_bytes };
        match self {
            Self::Read => read(folder, path, line_in(arguments), page),
            Self::List => list(folder, path, page),
            Self::Search => search(folder, path, arguments["pattern"].as_str().context("give a pattern")?, page),
        }
    }
}

pub fn path_in(arguments: &Value) -> &str {
    arguments["path"].as_str().filter(|path| !path.is_empty()).unwrap_or(".")
}

/// Small models put numbers in quotes.
fn line_in(arguments: &Value) -> usize {
    arguments["line"].to_string().trim_matches('"').parse().unwrap_or(1).max(1)
}

struct Page {
    text: String,
    max_bytes: usize,
}

impl Page {
    /// Returns false if the page is full. The first line always fits.
    fn add(&mut self, line: &str) -> bool {
        let fits = self.text.is_empty() || self.text.len() + line.len() < self.max_bytes;
        if fits {
            self.text += line;
            self.text += "\n";
        }
        fits
    }

    fn or_if_empty(self, note: &str) -> String {
        if self.text.is_empty() { note.into() } else { self.text }
    }
}

fn shortened(line: &str, max_bytes: usize) -> String {
    let note = if line.len() > max_bytes { " (the line goes on)" } else { "" };
    format!("{}{note}", text::head(line, max_bytes))
}

fn read(folder: &mut Folder, path: &str, first_line: usize, mut page: Page) -> Result<String> {
    let content = folder.read(path)?;
    let total = content.lines().count();
    ensure!(first_line <= total.max(1), "the file has only {}", text::count(total, "line"));
    for (number, line) in (1..).zip(content.lines()).skip(first_line - 1) {
        if !page.add(&format!("{number}: {}", shortened(line, MAX_LINE_BYTES))) {
            return Ok(format!("{}(The file has {total} lines. Read on with line {number}.)", page.text));
        }
    }
    Ok(page.or_if_empty("(The file is empty.)"))
}

fn list(folder: &mut Folder, path: &str, mut page: Page) -> Result<String> {
    let files = folder.files_under(path)?;
    for (index, file) in files.iter().enumerate() {
        if !page.add(&file.to_string_lossy()) {
            return Ok(format!("{}({} more. List a smaller part.)", page.text, files.len() - index));
        }
    }
    Ok(page.or_if_empty("(No files that you can read.)"))
}

/// Lines are matched after redaction, so that a search cannot tell what a secret is.
fn search(folder: &mut Folder, path: &str, pattern: &str, mut page: Page) -> Result<String> {
    let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build()?;
    for file in folder.files_under(path)? {
        let Some(content) = folder.read_if(&file, |content| regex.is_match(content)) else { continue };
        for (number, line) in (1..).zip(content.lines()).filter(|(_, line)| regex.is_match(line)) {
            if !page.add(&format!("{}:{number}: {}", file.display(), shortened(line, MAX_MATCH_BYTES))) {
                return Ok(format!("{}(There are more matches. Narrow the search.)", page.text));
            }
        }
    }
    Ok(page.or_if_empty("(No matches.)"))
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path, process::Command};

    use super::*;

    const TOKEN: &str = "ghp_Q7xT2mV9kL4pR8sW1nB6cD3fG5hJ0zYa";

    /// A folder `project`, beside a file `outside`, after `script` has run in it.
    fn folder_after(script: &str) -> (tempfile::TempDir, Folder) {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path().join("project");
        fs::create_dir(&root).unwrap();
        fs::write(parent.path().join("outside"), "private").unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        assert!(shell.status().unwrap().success());
        let folder = Folder::new(Path::new(&root), Vec::new(), None).unwrap();
        (parent, folder)
    }

    fn call(folder: &mut Folder, tool: FileTool, arguments: Value) -> String {
        tool.call(folder, &arguments, 100).unwrap_or_else(|error| error.to_string())
    }

    fn read(folder: &mut Folder, path: &str) -> String {
        call(folder, FileTool::Read, json!({ "path": path }))
    }

    #[test]
    fn nothing_outside_the_folder_is_read_listed_or_searched() {
        for start in ["git init -q", "true"] {
            let (parent, mut folder) =
                folder_after(&format!("{start}; echo own > a; ln -s a b; ln -s ../outside link; ln -s .. up"));
            let absolute = parent.path().join("outside").display().to_string();
            for path in ["../outside", "../missing", "link", "up/outside", &absolute] {
                assert_eq!(read(&mut folder, path), "your folder has no such file", "{path}");
            }
            assert_eq!(call(&mut folder, FileTool::List, json!({"path": "up"})), "your folder has no such file");
            assert_eq!(call(&mut folder, FileTool::List, json!({})), "a\n");
            assert_eq!(call(&mut folder, FileTool::Search, json!({"pattern": "private"})), "(No matches.)");
            assert_eq!(read(&mut folder, "b"), "1: own\n");
        }
    }

    #[test]
    fn what_git_ignores_is_not_there() {
        let script = "git init -q; echo '*.log' > .gitignore; echo x > a.log; ln -s a.log link; echo x > new
            git init -q part; echo built > part/.gitignore; echo x > part/built; echo x > part/own";
        let (_parent, mut folder) = folder_after(script);
        for path in ["a.log", "link", ".git/config", "part/built"] {
            assert!(read(&mut folder, path).starts_with("git ignores that file"), "{path}");
        }
        assert_eq!(call(&mut folder, FileTool::Search, json!({"pattern": "^x$"})), "new:1: x\npart/own:1: x\n");
    }

    #[test]
    fn nothing_is_read_where_git_cannot_say_what_it_ignores() {
        let (_parent, mut folder) = folder_after("echo broken > .git; echo x > a");
        assert!(read(&mut folder, "a").starts_with("git cannot say which files it ignores"));
    }

    #[test]
    fn secrets_stay_on_the_machine() {
        let script = format!(
            "git init -q; for name in .env .env.local prod.ENV .env.example; do echo PIN=1234 > $name; done
            ln -s .env settings; echo 'use {TOKEN}' > notes"
        );
        let (_parent, mut folder) = folder_after(&script);
        for path in [".env", ".env.local", "prod.ENV", "settings"] {
            assert!(read(&mut folder, path).contains("holds secrets"), "{path}");
        }
        assert_eq!(call(&mut folder, FileTool::Search, json!({"pattern": "PIN"})), ".env.example:1: PIN=1234\n");
        assert_eq!(read(&mut folder, "notes"), "1: use [REDACTED:github-token]\n");
        assert_eq!(call(&mut folder, FileTool::Search, json!({"pattern": "ghp_Q"})), "(No matches.)");
    }

    #[test]
    fn every_result_is_bounded_and_says_so() {
        let script = "seq 1000 > numbers; head -c 3000000 /dev/zero > big; printf 'a\\0' > binary; mkfifo pipe
            mkdir many; cd many; touch $(seq 100)";
        let (_parent, mut folder) = folder_after(script);
        assert!(read(&mut folder, "numbers").ends_with("16: 16\n(The file has 1000 lines. Read on with line 17.)"));
        assert_eq!(call(&mut folder, FileTool::Read, json!({"path": "numbers", "line": "1000"})), "1000: 1000\n");
        assert_eq!(read(&mut folder, "big"), "that file has more than 2.0 MB");
        assert_eq!(read(&mut folder, "binary"), "that file is not text");
        assert!(read(&mut folder, "pipe").contains("you cannot read it"));
        assert!(call(&mut folder, FileTool::List, json!({"path": "many"})).ends_with("more. List a smaller part.)"));
        assert!(call(&mut folder, FileTool::Search, json!({"pattern": "1"})).ends_with("Narrow the search.)"));
    }
}
