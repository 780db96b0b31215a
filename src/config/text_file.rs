//! Reading a small text file that a person has saved.

use std::{fs::File, io::Read, path::Path};

use agent_room_protocol::text;
use anyhow::{Context, Result, bail, ensure};

/// The file's UTF-8 text, without a byte order mark and with LF line ends.
pub fn read(path: &Path, max_bytes: usize) -> Result<String> {
    let name = path.display();
    let metadata = path.metadata().with_context(|| format!("cannot read {name}"))?;
    ensure!(metadata.is_file(), "{name} is not a file");
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= max_bytes, "{name} can have at most {}", text::size(max_bytes as u64));
    match String::from_utf8(bytes) {
        // ASCII that is saved as UTF-16 is valid UTF-8, with a NUL beside each letter.
        Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        _ => bail!("{name} is not UTF-8 text; save it as UTF-8"),
    }
}
