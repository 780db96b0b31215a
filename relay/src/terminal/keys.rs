//! Telling the human's keys from the other things that a terminal sends.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// Focus, mouse, and answers to a program's questions about the cursor, modes, size, version and colours.
static NOT_KEYS: LazyLock<Regex> = LazyLock::new(|| {
    let csi = r"\[(?:[IO]|<[0-9;]+[Mm]|M...|[?>][0-9;]*[cun]|[0-9;]+[Rnt]|\??[0-9;]+\$y)";
    Regex::new(&format!(r"(?s-u)\x1b(?:{csi}|[P\]_][^\x07\x1b]*(?:\x07|\x1b\\))")).unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Press {
    Escape,
    Suspend,
    Other,
}

/// What the human pressed in one read, if anything. A report that was split between reads counts as a key, which
/// only makes a paste wait.
pub fn classify(bytes: &[u8]) -> Option<Press> {
    let keys = if bytes.contains(&0x1b) { NOT_KEYS.replace_all(bytes, &b""[..]) } else { bytes.into() };
    match &*keys {
        b"" => None,
        b"\x1b" | b"\x1b[27u" | b"\x1b[27;1u" => Some(Press::Escape),
        b"\x1a" | b"\x1b[122;5u" | b"\x1b[27;5;122~" => Some(Press::Suspend),
        _ => Some(Press::Other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_not_keys() {
        assert_eq!(
            classify(b"\x1bP>|tmux 3.3a\x1b\\\x1b[?1;2c\x1b[I\x1b[<35;4;9M\x1b[12;1R\x1b]11;rgb:0/0/0\x07"),
            None
        );
        assert_eq!(classify(b"\x1b[Ia"), Some(Press::Other));
        assert_eq!(classify(b"\x1b[A"), Some(Press::Other));
        assert_eq!(classify(b"\x1b[O\x1b"), Some(Press::Escape));
    }
}
