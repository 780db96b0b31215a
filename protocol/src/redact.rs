//! Secrets are replaced before text reaches the disk, a stream or an agent.

use std::{borrow::Cow, fmt, ops::Deref};

use serde::{Deserialize, Serialize};

use crate::{
    secrets::{PATTERNS, SecretKind},
    text,
};

/// Text that has been through redaction: the only text that the log accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: &str) -> Self {
        Self::with_findings(text).0
    }

    /// The redacted text, and the kind of each secret that it held.
    pub fn with_findings(text: &str) -> (Self, Vec<SecretKind>) {
        let (redacted, secrets) = replace_secrets(text);
        // Colour codes can hide a key's start or split it, and it would be whole again once they are dropped for
        // display. Where that happens, the text is stored without its controls.
        if let Cow::Owned(without_controls) = text::plain(text) {
            let (redacted_for_display, displayed_secrets) = replace_secrets(&without_controls);
            if !displayed_secrets.is_empty() && redacted_for_display != text::plain(&redacted) {
                return (Self(redacted_for_display), displayed_secrets);
            }
        }
        (Self(redacted), secrets)
    }

    /// The start of the text, with at most that many lines and bytes.
    pub fn first_lines(&self, max_lines: usize, max_bytes: usize) -> Self {
        let start: String = text::head(&self.0, max_bytes).split_inclusive('\n').take(max_lines).collect();
        Self(start.trim_end().to_owned())
    }
}

/// `text` with a marker in the place of each secret, and the kind of each.
fn replace_secrets(text: &str) -> (String, Vec<SecretKind>) {
    let mut text = text.to_owned();
    let mut kinds = Vec::new();
    for pattern in &PATTERNS {
        let secrets = pattern.find_all(&text);
        if secrets.is_empty() {
            continue;
        }
        let mut redacted = String::new();
        let mut copied_up_to = 0;
        for secret in secrets {
            redacted += &text[copied_up_to..secret.start];
            redacted += &format!("[REDACTED:{}]", pattern.kind.name());
            copied_up_to = secret.end;
            kinds.push(pattern.kind);
        }
        text = redacted + &text[copied_up_to..];
    }
    (text, kinds)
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
                assert!(matches!(found[..], [only] if only.name() == kind), "{found:?}");
            }
        }
    }

    #[test]
    fn headers_tokens_and_cut_keys() {
        for (text, expected) in [
            (
                format!("GET /\nAuthorization: Bearer {TAIL}\nHost: x"),
                "GET /\nAuthorization: Bearer [REDACTED:auth-header]\nHost: x",
            ),
            (
                format!("curl -H 'Authorization: Basic {TAIL}' x"),
                "curl -H 'Authorization: Basic [REDACTED:auth-header]' x",
            ),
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
