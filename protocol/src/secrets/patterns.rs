//! Where secrets stand, and what they look like.

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex::{Captures, Regex};

use super::{kind::SecretKind, private_keys, values};

pub struct SecretPattern {
    pub kind: SecretKind,
    /// A text that has none of these cannot match.
    keywords: &'static [&'static str],
    /// The pieces of a regex. The candidate is the group named `secret`, or else the whole match.
    source: &'static [&'static str],
    evidence: Evidence,
    /// The pattern is compiled on first need: most messages have no keyword, and most processes never compile one.
    compiled: OnceLock<Regex>,
}

/// What makes a pattern's candidate a secret.
enum Evidence {
    /// The candidate is a `BEGIN` line, and the lines of a key follow it.
    KeyLines,
    /// The candidate starts a word with a vendor's prefix, and goes on with more than words.
    VendorPrefix,
    /// The candidate follows a scheme such as `Bearer`, and is neither a word nor a placeholder.
    Token,
    /// The candidate stands where code could have a name, and has at least this many characters that are none.
    Generated(usize),
}

const AUTHORIZATION: &[&str] = &["uthorization", "UTHORIZATION"];
/// What stands between a name and its value in a header, a config file, JSON, a subscript or a call's arguments.
const ASSIGNMENT: &str = r#"\\?["'`]?\]?[ \t]*(?:=>|:=|[:=,])[ \t]*\[?(?:\\?["'`])?"#;
/// None of these characters ends a word in a shell, so a value cannot hide a command.
const VALUE: &str = r"(?<secret>[A-Za-z0-9][A-Za-z0-9._~+/!#%^*@-]{4,}[A-Za-z0-9_+/-]=*)";
/// As `VALUE`, for a token that can be two with a colon between them, or follow an id and a bar.
const HEADER_VALUE: &str =
    r"(?:[0-9]+\|)?(?<secret>[A-Za-z0-9_+/-][A-Za-z0-9._~+/!%-]{4,}(?::[A-Za-z0-9._~+/!%-]*)?[A-Za-z0-9_+/-]=*)";

/// The wider patterns come first, so that no piece of a secret is left beside a marker.
pub static PATTERNS: [SecretPattern; 15] = [
    SecretPattern::new(
        SecretKind::PemBlock,
        &["-----BEGIN "],
        &[r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"],
        Evidence::KeyLines,
    ),
    SecretPattern::new(
        SecretKind::AuthHeader,
        AUTHORIZATION,
        &[r"(?m)^[ \t>+<-]*(?i-u:(?:proxy-)?authorization:[ \t]*bearer)[ \t]+", HEADER_VALUE],
        Evidence::Token,
    ),
    SecretPattern::new(
        SecretKind::AuthHeader,
        AUTHORIZATION,
        &[r"(?i-u:authorization)", ASSIGNMENT, r"(?i-u:basic|token|bot|(?:api-?)?key)[ \t]+", HEADER_VALUE],
        Evidence::Token,
    ),
    SecretPattern::new(
        SecretKind::Jwt,
        &["eyJ"],
        &[r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"],
        Evidence::VendorPrefix,
    ),
    SecretPattern::new(SecretKind::AnthropicKey, &["sk-ant-"], &[r"sk-ant-[A-Za-z0-9_-]{16,}"], Evidence::VendorPrefix),
    SecretPattern::new(
        SecretKind::OpenAiKey,
        &["sk-"],
        &[r"sk-(?:(?:proj|svcacct|admin|None|or-v1)-[A-Za-z0-9_-]{16,}|[A-Za-z0-9]{20,}[A-Za-z0-9_-]*)"],
        Evidence::VendorPrefix,
    ),
    SecretPattern::new(
        SecretKind::GitHubToken,
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        &[r"(?:gh[pousr]_|github_pat_)[A-Za-z0-9_]{20,}(?:\.[A-Za-z0-9_-]{8,})*"],
        Evidence::VendorPrefix,
    ),
    SecretPattern::new(
        SecretKind::AwsAccessKey,
        &["AKIA", "ASIA"],
        &[r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)"],
        Evidence::VendorPrefix,
    ),
    SecretPattern::new(SecretKind::GoogleApiKey, &["AIza"], &[r"AIza[A-Za-z0-9_-]{30,}"], Evidence::VendorPrefix),
    SecretPattern::new(
        SecretKind::SlackToken,
        &["xox", "xapp-"],
        &[r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"],
        Evidence::VendorPrefix,
    ),
    SecretPattern::new(
        SecretKind::BearerToken,
        &["earer", "EARER"],
        // Without the header's name, a short word after "bearer" is prose.
        &[r"(?i-u:bearer)[ \t]+(?:[0-9]+\|)?(?<secret>[A-Za-z0-9._~+/!%-]{15,}[A-Za-z0-9_+/-]=*)"],
        Evidence::Token,
    ),
    // A header with a scheme of some other name, or with none.
    SecretPattern::new(
        SecretKind::AuthHeader,
        AUTHORIZATION,
        &[
            r"(?i-u:authorization)",
            ASSIGNMENT,
            r"(?:[A-Z][A-Za-z0-9-]*[ \t]+|bearer )?(?:(?:key|token)=\\?\x22?)?",
            HEADER_VALUE,
        ],
        Evidence::Generated(10),
    ),
    // The secret among the parameters of Digest, OAuth 1, Hawk and AWS's signatures.
    SecretPattern::new(
        SecretKind::AuthHeader,
        AUTHORIZATION,
        &[r#"(?i-u:authorization)[^\n]*?[ ,_](?i-u:signature|response|mac)=\\?"?"#, HEADER_VALUE],
        Evidence::Generated(10),
    ),
    SecretPattern::new(
        SecretKind::Credential,
        &["ecret", "ECRET", "assw", "ASSW", "oken", "OKEN", "key", "Key", "KEY"],
        &[
            // A bare `key` or `token` is too often the id of a row or a page.
            r"(?:_TOKEN|(?i-u:secret|passw(?:or)?d|(?:api|secret|access|private)[_-]?key",
            r"|(?:api|auth|access|refresh|private|security|session|bot)[_-]?token))",
            r#"\\?["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*(?:\\?["'`])?"#,
            VALUE,
        ],
        Evidence::Generated(12),
    ),
    SecretPattern::new(
        SecretKind::Credential,
        &["://"],
        &[r"://[A-Za-z0-9._%+-]*:(?<secret>[A-Za-z0-9._~+!%^*=-]{8,})@"],
        Evidence::Generated(8),
    ),
];

/// An escape such as `\n` or `%3D`, after which a key may start although a letter or digit comes just before it.
static ENDS_WITH_ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})$").unwrap());

impl SecretPattern {
    const fn new(
        kind: SecretKind,
        keywords: &'static [&'static str],
        source: &'static [&'static str],
        evidence: Evidence,
    ) -> Self {
        Self { kind, keywords, source, evidence, compiled: OnceLock::new() }
    }

    /// Where each such secret is in `text`, in order.
    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        if !self.keywords.iter().any(|keyword| text.contains(keyword)) {
            return secrets;
        }
        let regex = self.compiled.get_or_init(|| Regex::new(&self.source.concat()).unwrap());
        let mut search_from = 0;
        while let Some(captures) = regex.captures_at(text, search_from) {
            search_from = self.judge(text, &captures, &mut secrets);
        }
        secrets
    }

    /// Adds what is secret in a match to `secrets`, and returns the offset from which the search goes on.
    fn judge(&self, text: &str, captures: &Captures<'_>, secrets: &mut Vec<Range<usize>>) -> usize {
        let candidate = captures.name("secret").unwrap_or(captures.get_match());
        let value = candidate.as_str();
        let is_called = text[candidate.end()..].starts_with('(');
        let is_secret = match self.evidence {
            Evidence::KeyLines => {
                let parts = private_keys::parts_after(text, candidate.range());
                let end = parts.last().map_or(candidate.end(), |part| part.end);
                secrets.extend(parts);
                return end;
            }
            Evidence::VendorPrefix if !starts_a_word(text, candidate.start()) => {
                // No match in the rest of this word would start a word either.
                return candidate.start() + value.bytes().take_while(u8::is_ascii_alphanumeric).count();
            }
            Evidence::VendorPrefix => !values::is_only_words(value),
            Evidence::Token => !is_called && values::is_token(value),
            Evidence::Generated(min_length) => !is_called && values::is_generated(value, min_length),
        };
        if is_secret {
            secrets.push(candidate.range());
        } else if value.ends_with('=') {
            // This is the name of the next value, as in `the secret: API_KEY=...`.
            return candidate.start().max(captures.get_match().start() + 1);
        }
        candidate.end()
    }
}

/// Whether a match at `offset` stands by itself, unlike the `sk-` of `disk-`. Only ASCII can run into a key.
fn starts_a_word(text: &str, offset: usize) -> bool {
    let before = &text[text.floor_char_boundary(offset.saturating_sub(3))..offset];
    !before.ends_with(|c: char| c.is_ascii_alphanumeric()) || ENDS_WITH_ESCAPE.is_match(before)
}
