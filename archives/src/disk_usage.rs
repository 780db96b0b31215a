//! How much of the disk a file or a folder takes.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

/// The unit in which the system counts a file's blocks.
const BLOCK_BYTES: u64 = 512;

/// In bytes, as `du` counts. No link is followed, and what cannot be read counts as nothing.
pub fn disk_usage(path: &Path) -> u64 {
    let Ok(metadata) = path.symlink_metadata() else { return 0 };
    let mut bytes = metadata.blocks() * BLOCK_BYTES;
    if metadata.is_dir() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            bytes += disk_usage(&entry.path());
        }
    }
    bytes
}
