//! Secrets are replaced before text reaches the disk, a stream or an agent.

use std::{borrow::Cow, fmt, ops::Deref, sync::LazyLock, sync::OnceLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text;

/// Each kind of secret, a word without which it cannot be present, and its pattern. Order matters: the wider
/// patterns come first, so that no piece of a secret is left beside a marker.
const PATTERNS: [(&str, &[&str], &str); 11] = [
    (
        "pem-block",
        &["-----BEGIN "],
        // The second form is a key that was cut short before its END line.
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z0-9 ]+-----|(?:(?:[ \t\r\n+>-]|\\[nr])*[A-Za-z0-9+/=]{16,})+)",
    ),
    (
        "auth-header",
        &["uthorization:", "UTHORIZATION:"],
        r"(?m)^[ \t>+<-]*(?P<secret>(?i-u:(?:proxy-)?authorization):[ \t]*[^ \t\r\n][^\r\n]*)",
    ),
    (
        "auth-header",
        &["uthorization", "UTHORIZATION"],
        r#"(?i-u:authorization)\\?["']?[:=][ \t]*\\?["']?(?i-u:basic|token) +[A-Za-z0-9+/=._~-]{8,}"#,
    ),
    ("jwt", &["eyJ"], r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"),
    ("anthropic-key", &["sk-ant-"], r"sk-ant-[A-Za-z0-9_-]{16,}"),
    (
        "openai-key",
        &["sk-"],
        r"sk-(?:(?:proj|svcacct|admin|None|or-v1)-[A-Za-z0-9_-]{16,}|[A-Za-z0-9]{20,}[A-Za-z0-9_-]*)",
    ),
    (
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]_|github_pat_)[A-Za-z0-9_]{20,}(?:\.[A-Za-z0-9_-]{8,})*",
    ),
    ("aws-access-key", &["AKIA", "ASIA"], r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)"),
    ("google-api-key", &["AIza"], r"AIza[A-Za-z0-9_-]{30,}"),
    ("slack-token", &["xox", "xapp-"], r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    (BEARER, &["earer", "EARER"], r"(?i-u:bearer)[ \t]+(?P<secret>[A-Za-z0-9._~+/-]{16,}=*)"),
];
const BEARER: &str = "bearer-token";

/// Compiled on first need: most messages hold none of the words, and most processes never compile one.
static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; _];

/// An escape such as `\n` or `%3D`, after which a key may start although a letter or digit comes just before it.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})$").unwrap());

/// Text that has been through redaction: the only text that the log accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: &str) -> Self {
        Self::with_findings(text).0
    }

    /// The redacted text, and the kind of each secret that it held.
    pub fn with_findings(text: &str) -> (Self, Vec<&'static str>) {
        let (exact, found) = scrub(text);
        // Colour codes can hide a key's start or split it, and it would be whole again once they are dropped for
        // display. Where that happens, the text is stored without its controls.
        if let Cow::Owned(shown) = text::plain(text)
            && let (clean, hidden) = scrub(&shown)
            && !hidden.is_empty()
            && clean != text::plain(&exact)
        {
            return (Self(clean), hidden);
        }
        (Self(exact), found)
    }

    /// Whether one of these kinds takes out a stretch of any text, and not only one token.
    pub fn may_hide_words(kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| matches!(*kind, "pem-block" | "auth-header"))
    }

    /// The first lines, within both limits.
    pub fn opening(&self, lines: usize, bytes: usize) -> Self {
        let start: String = text::head(&self.0, bytes).split_inclusive('\n').take(lines).collect();
        Self(start.trim_end().to_owned())
    }
}

fn scrub(text: &str) -> (String, Vec<&'static str>) {
    let (mut text, mut found) = (text.to_owned(), Vec::new());
    for ((kind, words, pattern), compiled) in PATTERNS.iter().zip(&COMPILED) {
        if !words.iter().any(|word| text.contains(word)) {
            continue;
        }
        let regex = compiled.get_or_init(|| Regex::new(pattern).unwrap());
        let (mut out, mut copied, mut from) = (String::new(), 0, 0);
        while let Some(hit) = regex.captures_at(&text, from) {
            let whole = hit.get_match();
            let secret = hit.name("secret").unwrap_or(whole);
            if !starts_a_word(&text, whole.start()) {
                // The rest of this word cannot start one either.
                let word = text[whole.start()..].bytes().take_while(u8::is_ascii_alphanumeric).count();
                from = whole.start() + word.max(1);
                continue;
            }
            from = whole.end();
            if *kind == BEARER && is_prose(secret.as_str()) {
                continue;
            }
            out += &text[copied..secret.start()];
            out += &format!("[REDACTED:{kind}]");
            copied = secret.end();
            found.push(*kind);
        }
        if copied > 0 {
            text = out + &text[copied..];
        }
    }
    (text, found)
}

/// Whether a match stands by itself, unlike the `sk-` of `disk-`. Only ASCII can run into a key.
fn starts_a_word(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(3))..at];
    let in_word = |c: char| c.is_ascii_alphanumeric();
    !text[at..].starts_with(in_word) || !before.ends_with(in_word) || ESCAPE.is_match(before)
}

/// `bearer authentication-scheme` is English, not a token.
fn is_prose(candidate: &str) -> bool {
    candidate.split(['-', '/', '.']).all(|word| word.len() < 20 && word.bytes().skip(1).all(|b| b.is_ascii_lowercase()))
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TAIL: &str = "Q7xT2mV9kL4pR8sW1nB6cD3fG5hJ0zYa";

    fn keys() -> Vec<(String, &'static str)> {
        vec![
            (format!("sk-proj-{TAIL}_-{TAIL}"), "openai-key"),
            (format!("sk-{TAIL}"), "openai-key"),
            (format!("sk-ant-api03-{TAIL}"), "anthropic-key"),
            (format!("github_pat_11AB_{TAIL}"), "github-token"),
            (format!("ghs_{TAIL}"), "github-token"),
            (format!("ASIA{}", &TAIL.to_uppercase()[..16]), "aws-access-key"),
            (format!("AIza{TAIL}abc"), "google-api-key"),
            (format!("xoxb-1234-{TAIL}"), "slack-token"),
            (format!("eyJ{TAIL}.eyJ{TAIL}.{TAIL}"), "jwt"),
            (format!("-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----"), "pem-block"),
        ]
    }

    #[test]
    fn keys_are_found_wherever_they_stand() {
        for (key, kind) in keys() {
            for around in ["{}", "{\"key\":\"{}\"}", "KEY={}", "密钥是{}。", "\"a\\n{}\"", "k%3D{}&x", "my_{}\r\n"]
            {
                let (text, found) = Redacted::with_findings(&around.replace("{}", &key));
                assert_eq!(*text, around.replace("{}", &format!("[REDACTED:{kind}]")));
                assert_eq!(found, [kind]);
            }
        }
    }

    #[test]
    fn headers_tokens_and_cut_keys() {
        for (text, expected) in [
            (format!("GET /\nAuthorization: Bearer {TAIL}\nHost: x"), "GET /\n[REDACTED:auth-header]\nHost: x"),
            (format!("curl -H 'Authorization: Basic {TAIL}' x"), "curl -H '[REDACTED:auth-header]' x"),
            (format!("use Bearer {TAIL} here"), "use Bearer [REDACTED:bearer-token] here"),
            (format!("-----BEGIN PRIVATE KEY-----\n{TAIL}\n{TAIL}\nis this ok?"), "[REDACTED:pem-block]\nis this ok?"),
            (format!("\x1b[31msk-\x1b[0m{TAIL}"), "[REDACTED:openai-key]"),
        ] {
            assert_eq!(&*Redacted::new(&text), expected);
        }
    }

    #[test]
    fn ordinary_text_is_unchanged() {
        for text in [
            "disk-pressure-eviction-threshold",
            "task-0123456789abcdef0123456789abcdef",
            "the bearer authentication scheme, or Bearer authentication/authorization.",
            "9fceb02d0ae598e95dc970b74767f19372d61af8 550e8400-e29b-41d4-a716-446655440000",
            "we need authorization: ask first",
            "\x1b[31merror\x1b[0m\r\n",
        ] {
            assert_eq!(Redacted::with_findings(text), (Redacted(text.into()), vec![]));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_piece_of_a_key_survives(before in "\\PC{0,30}[ =\"是\n]", after in "[ \"。\n]\\PC{0,30}", pick in 0..10usize) {
            let once = Redacted::new(&format!("{before}{}{after}", keys()[pick].0));
            prop_assert!(!once.to_lowercase().contains(&TAIL[..12].to_lowercase()), "{once}");
            prop_assert_eq!(Redacted::new(&once), once);
        }
    }
}
