//! Finding the archive that a closing room may extend. That is safe only if nobody has edited, renamed or protected it,
//! and if the longer archive has all of it, which it has not once the transcript has been edited or deleted.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use agent_room_protocol::{ids, text};

use crate::listing::{has_extension, paths_in};

const CHECKSUM_KEY: &str = "checksum: ";
/// The length of `2026-04-22-093000`. A second archive from the same second has a number after that.
const STEM_BYTES: usize = 17;
/// Front matter has a line for each participant.
const MAX_FRONT_MATTER_BYTES: u64 = 1024 * 1024;

pub(crate) struct Extendable {
    pub path: PathBuf,
    pub stem: String,
    pub body_bytes: u64,
}

/// The last line of the front matter of an archive that may be extended. It covers what comparing bodies does not.
pub(crate) fn checksum_field(stem: &str, other_fields: &str, body_bytes: u64) -> String {
    format!("{CHECKSUM_KEY}{}\n", ids::digest(&format!("{stem}\n{body_bytes}\n{other_fields}"), 16))
}

impl Extendable {
    /// The newest untouched archive in `folder` with whose whole body `new_body` starts.
    pub fn find(folder: &Path, new_body: &mut File) -> Option<Self> {
        let mut paths = paths_in(folder).ok()?;
        paths.retain(|path| has_extension(path, "md"));
        paths.sort_by_key(|path| path.with_extension(""));
        paths.into_iter().rev().find_map(|path| Self::check(path, new_body).ok()?)
    }

    fn check(path: PathBuf, new_body: &mut File) -> io::Result<Option<Self>> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_file() || metadata.permissions().readonly() {
            return Ok(None);
        }
        let mut archive = BufReader::new(File::open(&path)?);
        let front_matter = read_front_matter(&mut archive)?;
        let body_bytes = metadata.len().saturating_sub(front_matter.len() as u64);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = text::head(&name, STEM_BYTES).to_owned();
        let has_own_name = name[stem.len()..].chars().all(|c| c == '-' || c.is_ascii_digit());

        let Some((fields, _)) = front_matter.strip_prefix("---\n").and_then(|rest| rest.rsplit_once(CHECKSUM_KEY))
        else {
            return Ok(None);
        };
        let as_written = format!("---\n{fields}{}---\n", checksum_field(&stem, fields, body_bytes));
        new_body.rewind()?;
        let is_extendable = has_own_name && front_matter == as_written && starts_with(new_body, archive)?;
        Ok(is_extendable.then_some(Self { path, stem, body_bytes }))
    }
}

fn read_front_matter(archive: &mut impl BufRead) -> io::Result<String> {
    let mut head = archive.take(MAX_FRONT_MATTER_BYTES);
    let mut front_matter = String::new();
    while !front_matter.ends_with("\n---\n") && head.read_line(&mut front_matter)? > 0 {}
    Ok(front_matter)
}

/// It fails if `whole` is the shorter one.
fn starts_with(whole: &mut impl Read, mut start: impl BufRead) -> io::Result<bool> {
    let mut same_stretch = Vec::new();
    loop {
        let stretch = start.fill_buf()?;
        let length = stretch.len();
        same_stretch.resize(length, 0);
        whole.read_exact(&mut same_stretch)?;
        if length == 0 || stretch != same_stretch {
            return Ok(length == 0);
        }
        start.consume(length);
    }
}
