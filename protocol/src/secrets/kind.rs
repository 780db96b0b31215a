//! The kinds of secret.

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
    /// The value of a setting with a name such as `API_KEY`, or the password in a URL.
    Credential,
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
            Self::Credential => "credential",
        }
    }

    /// Whether such a secret can take in several lines, and not only one token.
    pub fn may_hide_words(self) -> bool {
        self == Self::PemBlock
    }
}
