//! Reading the files that a call would change. Nothing else in this module touches the disk.

use std::{
    collections::BTreeMap,
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::ErrorKind,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use agent_room_protocol::text;

use super::call::{Call, Effect};
use crate::sandbox::is_hidden_from_agent;

/// A larger file is not read.
const MAX_FILE_BYTES: u64 = 8 * 1024 * 1024;
/// The kernel follows no longer chain of links either.
const MAX_LINKS: usize = 40;
/// An edit in or to one of these can make git, a CLI or agent-room run a program, or give an agent more permissions.
const SETTINGS_NAMES: &[&str] = &[
    ".git",
    ".claude",
    ".mcp.json",
    ".codex",
    ".agents",
    ".gemini",
    ".pi",
    ".qwen",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    ".copilot",
    ".github/copilot",
    ".github/extensions",
    ".github/hooks",
    ".github/lsp.json",
    ".github/mcp.json",
    ".agent-room",
    "agent-room.toml",
];

fn is_in_settings(path: &Path) -> bool {
    let path = PathBuf::from(path.as_os_str().to_ascii_lowercase());
    path.ancestors().any(|ancestor| SETTINGS_NAMES.iter().any(|name| ancestor.ends_with(name)))
}

/// The agent's own folder, and each file that a call names, as they were at one moment.
#[derive(Hash)]
pub struct Files {
    pub folder: PathBuf,
    /// The keys are the paths as the call has them.
    by_path: BTreeMap<PathBuf, File>,
}

#[derive(Clone, Hash)]
pub struct File {
    /// This is absolute, with its links left as they are.
    pub path: PathBuf,
    /// The path with its links and `..` resolved.
    pub real_path: PathBuf,
    /// Whether the last part of the path is itself a link.
    pub is_link: bool,
    pub content: Content,
}

#[derive(Clone, Hash)]
pub enum Content {
    Missing,
    Text(String),
    /// `what` describes it, as in "4.0 KB that is not text".
    NotShown {
        what: String,
        modified: Option<SystemTime>,
    },
}

impl Files {
    pub fn read_for(call: &Call) -> Self {
        let folder = env::current_dir().unwrap_or_default();
        let mut by_path = BTreeMap::new();
        if let Effect::Edit(edits) = &call.effect {
            for path in edits.iter().flat_map(|edit| edit.move_to.iter().chain([&edit.path])) {
                by_path.insert(path.clone(), File::read(folder.join(path).components().collect()));
            }
        }
        Self { folder, by_path }
    }

    /// `path` must be one that the call names.
    pub fn get(&self, path: &Path) -> &File {
        &self.by_path[path]
    }

    /// Whether there are files, and each is really in the agent's own folder, and is no link and holds no settings.
    pub fn are_all_own(&self) -> bool {
        let is_own = |file: &File| match file.real_path.strip_prefix(&self.folder) {
            Ok(within) => !file.is_link && within.file_name().is_some() && !is_in_settings(within),
            Err(_) => false,
        };
        !self.by_path.is_empty() && self.by_path.values().all(is_own)
    }

    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

impl File {
    fn read(path: PathBuf) -> Self {
        let mut links_left = MAX_LINKS;
        let real_path = resolve(&path, &mut links_left);
        // A request is in the room's log, which the agent can read.
        let content = if is_hidden_from_agent(&real_path) {
            Content::NotShown { what: "hidden by the agent's sandbox".into(), modified: None }
        } else {
            read_content(&path)
        };
        Self { real_path, is_link: path.is_symlink(), content, path }
    }
}

/// Whether the file at `path` holds `text` and nothing else, where bytes that are not UTF-8 count as U+FFFD.
pub fn holds_exactly(path: &Path, text: &str) -> bool {
    let may_match = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= text.len() as u64);
    may_match && fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes) == text)
}

fn read_content(path: &Path) -> Content {
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == ErrorKind::NotFound => return Content::Missing,
        Err(error) => return Content::NotShown { what: format!("unreadable: {}", error.kind()), modified: None },
    };
    // Reading a pipe or a device could block for ever. Their times change whenever they are used.
    if !metadata.is_file() {
        return Content::NotShown { what: "not a regular file".into(), modified: None };
    }
    let size = text::size(metadata.len());
    let what = if metadata.len() > MAX_FILE_BYTES {
        format!("{size}, too large to compare")
    } else {
        match fs::read(path).map(String::from_utf8) {
            Ok(Ok(text)) if !text.contains('\0') => return Content::Text(text),
            Ok(_) => format!("{size}, not UTF-8 text"),
            Err(error) => format!("{size}, unreadable: {}", error.kind()),
        }
    };
    Content::NotShown { what, modified: metadata.modified().ok() }
}

/// Unlike `canonicalize`, this also works for a file that does not exist yet, and for a link to such a file.
fn resolve(path: &Path, links_left: &mut usize) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if *links_left > 0
            && let Ok(target) = fs::read_link(&resolved)
        {
            *links_left -= 1;
            resolved.pop();
            resolved = resolve(&resolved.join(target), links_left);
        }
    }
    resolved
}
