//! The YAML lines at the top of an archive. People edit them, so reading them is forgiving.

/// The words that YAML would not read as text.
const KEYWORDS: [&str; 7] = ["true", "false", "null", "yes", "no", "on", "off"];

/// `value` as YAML: bare where that is safe, and otherwise as a JSON string, which YAML reads too.
pub fn scalar(value: &str) -> String {
    let is_safe = value.starts_with(char::is_alphabetic)
        && value.chars().all(|c| c.is_alphanumeric() || " ._-()@,/".contains(c))
        && !value.ends_with(' ')
        && !KEYWORDS.contains(&value.to_lowercase().as_str());
    if is_safe { value.into() } else { serde_json::Value::from(value).to_string() }
}

/// The value of one key of an archive's front matter.
pub fn field(archive: &str, key: &str) -> Option<String> {
    let (front_matter, _) = split(archive);
    let mut pairs = front_matter.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    let value = value.trim();
    if let Some(Ok(quoted)) = serde_json::Deserializer::from_str(value).into_iter::<String>().next() {
        return Some(quoted);
    }
    let without_comment = value.split(" #").next()?;
    let bare = without_comment.trim().trim_matches('\'');
    if bare.is_empty() { None } else { Some(bare.into()) }
}

/// An archive without its front matter.
pub fn strip(archive: &str) -> &str {
    let (_, body) = split(archive);
    body
}

/// The text of the front matter, and the rest of the archive.
fn split(archive: &str) -> (&str, &str) {
    let archive = archive.trim_start_matches('\u{feff}').trim_start();
    let mut lines = archive.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim() == "---") else { return ("", archive) };
    // Where the closing line has been lost, the first heading ends the front matter.
    let length: usize = lines.take_while(|line| line.trim() != "---" && !line.starts_with("##")).map(str::len).sum();
    let (front_matter, rest) = archive[opening.len()..].split_at(length);
    (front_matter, rest.strip_prefix("---").unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn front_matter_gives_back_any_value(value in "\\PC{1,20}", bom in "\u{feff}?", end in "\r?\n") {
            let archive = format!("{bom}---{end}room: {}{end}---{end}room: other", scalar(&value));
            prop_assert_eq!(field(&archive, "room"), Some(value));
        }
    }
}
