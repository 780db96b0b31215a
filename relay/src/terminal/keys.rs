//! Telling the human's keys from the other things that a terminal sends.

use std::sync::LazyLock;

use regex::bytes::Regex;

const ESCAPE: u8 = 0x1b;

/// Matches what a terminal sends by itself, mostly in reply to a program's questions.
static REPORTS: LazyLock<Regex> = LazyLock::new(|| {
    let after_escape = [
        r"\[[IO]",                            // The focus was gained or lost.
        r"\[<[0-9;]+[Mm]",                    // A mouse event, in the SGR encoding.
        r"\[M...",                            // A mouse event, in the X10 encoding.
        r"\[[?>][0-9;]*[cun]",                // The terminal's type, key protocol or status.
        r"\[\??[0-9;]+[Rnt]",                 // The cursor's position, a status or the window's size.
        r"\[\??[0-9;]+\$y",                   // The state of a mode.
        r"\[[0-9:]*;[0-9]+:3[A-Zu~]",         // A key's release, in the kitty protocol.
        r"[P\]_][^\x07\x1b]*(?:\x07|\x1b\\)", // A string, such as a version or a colour.
    ];
    Regex::new(&format!(r"(?s-u)\x1b(?:{})", after_escape.join("|"))).unwrap()
});

// Each key is a plain byte, or else what an extended key protocol sends. In kitty's, Caps Lock adds 64 to the
// modifiers and Num Lock 128, and an event's type may follow them.
static ESCAPE_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\x1b(?:\[27(?:;(?:1|65|129|193)(?::[12])?)?u)?$").unwrap());
static SUSPEND_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\x1a|\x1b\[122;(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;122~)$").unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyKind {
    Escape,
    /// Ctrl+Z.
    Suspend,
    Other,
}

/// What the human pressed in one read, if anything. A report that was split between two reads counts as a key, which
/// only makes a paste wait.
pub fn classify(bytes: &[u8]) -> Option<KeyKind> {
    let keys = if bytes.contains(&ESCAPE) { REPORTS.replace_all(bytes, &b""[..]) } else { bytes.into() };
    match &*keys {
        b"" => None,
        keys if ESCAPE_KEY.is_match(keys) => Some(KeyKind::Escape),
        keys if SUSPEND_KEY.is_match(keys) => Some(KeyKind::Suspend),
        _ => Some(KeyKind::Other),
    }
}

/// Wraps text as a terminal does for a paste, so that the program does not take its line breaks for Enter.
pub fn bracketed(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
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
        assert_eq!(classify(b"\x1b[Ia"), Some(KeyKind::Other));
        assert_eq!(classify(b"\x1b[A"), Some(KeyKind::Other));
        assert_eq!(classify(b"\x1b[O\x1b"), Some(KeyKind::Escape));
    }

    #[test]
    fn keys_are_known_in_the_kitty_protocol_too() {
        assert_eq!(classify(b"\x1b[122;5:1u\x1b[122;5:3u"), Some(KeyKind::Suspend));
        assert_eq!(classify(b"\x1b[122;133u"), Some(KeyKind::Suspend));
        assert_eq!(classify(b"\x1b[27;129u"), Some(KeyKind::Escape));
        assert_eq!(classify(b"\x1b[27;1:3u\x1b[1;1:3A"), None);
        assert_eq!(classify(b"\x1b[27;3u"), Some(KeyKind::Other));
    }
}
