//! The kinds of secret that redaction knows, and finding them in a text.

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretKind {
    PemBlock,
    AuthHeader,
    Jwt,
    AnthropicKey,
    OpenAiKey,
    GitHubToken,
    AwsAccessKey,
    GoogleApiKey,
    SlackToken,
    BearerToken,
}

impl SecretKind {
    /// The name in the marker that replaces such a secret.
    pub fn name(self) -> &'static str {
        match self {
            Self::PemBlock => "pem-block",
            Self::AuthHeader => "auth-header",
            Self::Jwt => "jwt",
            Self::AnthropicKey => "anthropic-key",
            Self::OpenAiKey => "openai-key",
            Self::GitHubToken => "github-token",
            Self::AwsAccessKey => "aws-access-key",
            Self::GoogleApiKey => "google-api-key",
            Self::SlackToken => "slack-token",
            Self::BearerToken => "bearer-token",
        }
    }

    /// Whether such a secret can take in a stretch of any text, and not only one token.
    pub fn may_hide_words(self) -> bool {
        matches!(self, Self::PemBlock | Self::AuthHeader)
    }
}

pub struct SecretPattern {
    pub kind: SecretKind,
    /// A text that has none of these cannot match.
    keywords: &'static [&'static str],
    /// The secret is the group named `secret`, or else the whole match.
    source: &'static str,
    /// The pattern is compiled on first need: most messages have no keyword, and most processes never compile one.
    compiled: OnceLock<Regex>,
}

/// The wider patterns come first, so that no piece of a secret is left beside a marker.
pub static PATTERNS: [SecretPattern; 11] = [
    SecretPattern::new(
        SecretKind::PemBlock,
        &["-----BEGIN "],
        // The second form is a key that was cut short before its END line.
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z0-9 ]+-----|(?:(?:[ \t\r\n+>-]|\\[nr])*[A-Za-z0-9+/=]{16,})+)",
    ),
    SecretPattern::new(
        SecretKind::AuthHeader,
        &["uthorization:", "UTHORIZATION:"],
        r"(?m)^[ \t>+<-]*(?P<secret>(?i-u:(?:proxy-)?authorization):[ \t]*[^ \t\r\n][^\r\n]*)",
    ),
    SecretPattern::new(
        SecretKind::AuthHeader,
        &["uthorization", "UTHORIZATION"],
        r#"(?i-u:authorization)\\?["']?[:=][ \t]*\\?["']?(?i-u:basic|token) +[A-Za-z0-9+/=._~-]{8,}"#,
    ),
    SecretPattern::new(SecretKind::Jwt, &["eyJ"], r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"),
    SecretPattern::new(SecretKind::AnthropicKey, &["sk-ant-"], r"sk-ant-[A-Za-z0-9_-]{16,}"),
    SecretPattern::new(
        SecretKind::OpenAiKey,
        &["sk-"],
        r"sk-(?:(?:proj|svcacct|admin|None|or-v1)-[A-Za-z0-9_-]{16,}|[A-Za-z0-9]{20,}[A-Za-z0-9_-]*)",
    ),
    SecretPattern::new(
        SecretKind::GitHubToken,
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]_|github_pat_)[A-Za-z0-9_]{20,}(?:\.[A-Za-z0-9_-]{8,})*",
    ),
    SecretPattern::new(SecretKind::AwsAccessKey, &["AKIA", "ASIA"], r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)"),
    SecretPattern::new(SecretKind::GoogleApiKey, &["AIza"], r"AIza[A-Za-z0-9_-]{30,}"),
    SecretPattern::new(SecretKind::SlackToken, &["xox", "xapp-"], r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    SecretPattern::new(
        SecretKind::BearerToken,
        &["earer", "EARER"],
        r"(?i-u:bearer)[ \t]+(?P<secret>[A-Za-z0-9._~+/-]{16,}=*)",
    ),
];

/// An escape such as `\n` or `%3D`, after which a key may start although a letter or digit comes just before it.
static ENDS_WITH_ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})$").unwrap());

impl SecretPattern {
    const fn new(kind: SecretKind, keywords: &'static [&'static str], source: &'static str) -> Self {
        Self { kind, keywords, source, compiled: OnceLock::new() }
    }

    /// Where each such secret is in `text`, in order.
    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        if !self.keywords.iter().any(|keyword| text.contains(keyword)) {
            return secrets;
        }
        let regex = self.compiled.get_or_init(|| Regex::new(self.source).unwrap());
        let mut search_from = 0;
        while let Some(captures) = regex.captures_at(text, search_from) {
            let whole = captures.get_match();
            if !starts_a_word(text, whole.start()) {
                // No match in the rest of this word would start a word either.
                let rest_of_word = text[whole.start()..].bytes().take_while(u8::is_ascii_alphanumeric).count();
                search_from = whole.start() + rest_of_word.max(1);
                continue;
            }
            search_from = whole.end();
            let secret = captures.name("secret").unwrap_or(whole);
            if self.kind == SecretKind::BearerToken && is_prose(secret.as_str()) {
                continue;
            }
            secrets.push(secret.range());
        }
        secrets
    }
}

/// Whether a match at `offset` stands by itself, unlike the `sk-` of `disk-`. Only ASCII can run into a key.
fn starts_a_word(text: &str, offset: usize) -> bool {
    let before = &text[text.floor_char_boundary(offset.saturating_sub(3))..offset];
    let is_inside_word = before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && text[offset..].starts_with(|c: char| c.is_ascii_alphanumeric());
    !is_inside_word || ENDS_WITH_ESCAPE.is_match(before)
}

/// What follows `bearer` in `bearer authentication-scheme` is English, and not a token.
fn is_prose(candidate: &str) -> bool {
    candidate.split(['-', '/', '.']).all(looks_like_a_word)
}

fn looks_like_a_word(word: &str) -> bool {
    word.len() < 20 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
}
