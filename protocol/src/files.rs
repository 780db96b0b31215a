//! The files that a human attaches to a message.

use serde::{Deserialize, Serialize};

use crate::text;

pub const MAX_FILE_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_FILES_IN_A_MESSAGE: usize = 10;
const MAX_NAME_BYTES: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct AttachedFile {
    pub id: String,
    pub name: String,
    pub bytes: u64,
    /// Such as `image/png`, if the file is an image of a type that models take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_type: Option<String>,
}

impl AttachedFile {
    /// `shot.png (4.1 KB)`.
    pub fn describe(&self) -> String {
        format!("{} ({})", safe_name(&self.name), text::size(self.bytes))
    }
}

/// The query of `POST /rooms/R/files`.
#[derive(Serialize, Deserialize)]
pub struct FileName {
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UploadedFile {
    #[serde(flatten)]
    pub file: AttachedFile,
    /// What the sender should know: a secret was redacted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The media type of an image, from the first bytes of its file.
pub fn image_type(content: &[u8]) -> Option<&'static str> {
    match content {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// `name` as one part of a path, with nothing in it that a shell, a terminal or an agent's CLI would act on.
pub fn safe_name(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or_default();
    let name = text::replace_runs(name, |c| c.is_alphanumeric() || matches!(c, '.' | '_' | '-'), '_');
    // The end is kept, because it has the extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
    if name.trim_matches('.').is_empty() { "file".into() } else { name.into() }
}

/// The name under which a file is stored. The CLIs know an image by its extension, so it gets the right one.
pub fn stored_name(name: &str, content: &[u8]) -> String {
    let lower_case = name.to_lowercase().replace(".jpg", ".jpeg");
    match image_type(content).map(|media_type| media_type.replace("image/", ".")) {
        Some(extension) if !lower_case.ends_with(&extension) => safe_name(&format!("{name}{extension}")),
        _ => safe_name(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_name_is_plain_and_an_image_has_its_extension() {
        let jpeg = [0xff, 0xd8, 0xff, 0];
        assert_eq!(stored_name("Screen Shot @2x.JPG", &jpeg), "Screen_Shot_2x.JPG");
        assert_eq!(stored_name("really.png", &jpeg), "really.png.jpeg");
        assert_eq!(stored_name("../../$(报告)\n.env", b"text"), "_报告_.env");
        assert_eq!(stored_name("..", b"text"), "file");
        assert_eq!(stored_name(&format!("{}.txt", "界".repeat(200)), b"text"), format!("{}.txt", "界".repeat(38)));
    }
}
