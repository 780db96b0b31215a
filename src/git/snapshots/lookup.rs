//! What stands at a path in a folder. No link is followed, and a name counts as the disk spells it: on a disk that
//! ignores case, `button.tsx` also opens `Button.tsx`, but it is not that file's name.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    rc::Rc,
};

#[derive(Clone)]
pub enum Found {
    Nothing,
    /// `path` is the disk's spelling of the path that was asked for.
    Entry {
        path: PathBuf,
        metadata: Box<Metadata>,
    },
    /// This file or link stands where the path needs a folder.
    Obstacle(PathBuf),
    Unreadable,
}

/// It remembers the folders that it has read, so it is good for one look at a folder that does not change.
pub struct Lookup {
    root: PathBuf,
    parents: HashMap<PathBuf, Result<Rc<Parent>, Found>>,
}

struct Parent {
    path: PathBuf,
    full_path: PathBuf,
    metadata: Metadata,
    names: HashSet<OsString>,
    by_lowercase: OnceCell<HashMap<String, OsString>>,
}

impl Lookup {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), parents: HashMap::new() }
    }

    pub fn find(&mut self, path: &Path) -> Found {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return found(PathBuf::new(), self.root.metadata());
        };
        let parent = match self.parent(parent) {
            Ok(parent) => parent,
            Err(instead) => return instead,
        };
        let Some(name) = parent.spelling_of(name) else { return Found::Nothing };
        let path = parent.path.join(name);
        let metadata = self.root.join(&path).symlink_metadata();
        found(path, metadata)
    }

    /// The folders that have been passed on the way to a path.
    pub fn folders(&self) -> impl Iterator<Item = (&Path, &Metadata)> {
        self.parents.values().flatten().map(|parent| (&*parent.path, &parent.metadata))
    }

    fn parent(&mut self, path: &Path) -> Result<Rc<Parent>, Found> {
        if let Some(known) = self.parents.get(path) {
            return known.clone();
        }
        let parent = match self.find(path) {
            Found::Entry { path, metadata } if metadata.is_dir() => match fs::read_dir(self.root.join(&path)) {
                Ok(entries) => {
                    let names = entries.flatten().map(|entry| entry.file_name()).collect();
                    let full_path = self.root.join(&path);
                    Ok(Rc::new(Parent { path, full_path, metadata: *metadata, names, by_lowercase: OnceCell::new() }))
                }
                Err(_) => Err(Found::Unreadable),
            },
            Found::Entry { path, .. } => Err(Found::Obstacle(path)),
            other => Err(other),
        };
        self.parents.insert(path.into(), parent.clone());
        parent
    }
}

impl Parent {
    /// The listing decides whether a name exists, because a mounted disk may still answer to a name that has just gone.
    fn spelling_of<'a>(&'a self, name: &'a OsStr) -> Option<&'a OsStr> {
        if self.names.contains(name) {
            return Some(name);
        }
        let other_case =
            self.by_lowercase.get_or_init(|| self.names.iter().map(|own| (lowercase(own), own.clone())).collect());
        match other_case.get(&lowercase(name)) {
            Some(own) if self.opens(name) => Some(own),
            _ if name.is_ascii() => None,
            // A Mac also takes `é` for an `e` with an accent after it, which the listing does not show.
            _ => Some(name),
        }
    }

    fn opens(&self, name: &OsStr) -> bool {
        self.full_path.join(name).symlink_metadata().is_ok()
    }
}

fn lowercase(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

fn found(path: PathBuf, metadata: io::Result<Metadata>) -> Found {
    match metadata {
        Ok(metadata) => Found::Entry { path, metadata: Box::new(metadata) },
        Err(error) if error.kind() == io::ErrorKind::NotFound => Found::Nothing,
        Err(_) => Found::Unreadable,
    }
}
