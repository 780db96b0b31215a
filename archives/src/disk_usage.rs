//! What a folder holds, and how much of the disk that takes.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// The unit in which the system counts a file's blocks.
const BLOCK_BYTES: u64 = 512;

/// The paths of what a folder holds. A folder that cannot be read holds nothing.
pub fn readable_paths_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// In bytes, as `du` counts. No link is followed, and what cannot be read counts as nothing.
pub fn disk_usage(path: &Path) -> u64 {
    let Ok(metadata) = path.symlink_metadata() else { return 0 };
    let mut bytes = metadata.blocks() * BLOCK_BYTES;
    if metadata.is_dir() {
        for entry in readable_paths_in(path) {
            bytes += disk_usage(&entry);
        }
    }
    bytes
}
