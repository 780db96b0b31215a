//! Where a model is served, as the team file says.

use std::{fmt, net::IpAddr, str::FromStr};

use agent_room_protocol::client::Url;
use serde::{Deserialize, Serialize};

const CHAT_PATH: &str = "/chat/completions";

/// Job files store this as JSON, so the names of its fields cannot change. It never holds the key itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    pub base_url: BaseUrl,
    pub model: String,
    /// The name of the variable that has the key.
    pub api_key_env: Option<String>,
    /// The user's word on the size of the model's context window.
    pub context_tokens: Option<usize>,
    /// Whether the model is offered tools.
    pub has_tools: bool,
}

/// The address of an API, as it was typed but for a trailing slash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BaseUrl(Url);

impl BaseUrl {
    pub fn is_on_this_machine(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            // Servers print 0.0.0.0 as their address, and a connection to it stays on the machine.
            Ok(address) => address.is_loopback() || address.is_unspecified(),
            Err(_) => host == "localhost",
        }
    }

    /// Whether nobody on the network could read a key that is sent there.
    pub fn can_take_key(&self) -> bool {
        self.0.scheme() == "https" || self.is_on_this_machine()
    }

    /// The paths that the API's routes may be under, the likeliest first. People often leave out `/v1`.
    pub(crate) fn roots(&self) -> Vec<String> {
        let path = self.0.path().trim_end_matches('/');
        if let Some(root) = path.strip_suffix(CHAT_PATH) {
            vec![root.into()]
        } else if path.is_empty() {
            vec!["/v1".into(), String::new()]
        } else if path.split('/').any(is_version) {
            vec![path.into()]
        } else {
            vec![path.into(), format!("{path}/v1")]
        }
    }

    /// The URL of a path on the same server. A query, such as `api-version`, is kept.
    pub(crate) fn with_path(&self, path: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(path);
        url
    }

    pub(crate) fn chat_url(&self, root: &str) -> Url {
        self.with_path(&format!("{root}{CHAT_PATH}"))
    }
}

fn is_version(segment: &str) -> bool {
    segment.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// No error repeats the text, which may have a key in it.
impl FromStr for BaseUrl {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim().trim_end_matches('/');
        let has_scheme = typed.contains("://");
        let whole = if has_scheme { typed.to_owned() } else { format!("http://{typed}") };
        let url = Url::parse(&whole).map_err(|why| format!("base_url is no URL ({why})"))?;
        let base_url = Self(url);
        let url = &base_url.0;
        if !matches!(url.scheme(), "http" | "https") || !(has_scheme || base_url.is_on_this_machine()) {
            return Err("base_url must start with https:// or http://".into());
        }
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.query_pairs().any(|(name, _)| is_name_of_secret(&name)) {
            return Err("base_url must not hold a key or a password; name its variable in api_key_env".into());
        }
        Ok(base_url)
    }
}

fn is_name_of_secret(name: &str) -> bool {
    ["key", "token", "secret", "password"].iter().any(|word| name.to_lowercase().contains(word))
}

impl TryFrom<String> for BaseUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<BaseUrl> for String {
    fn from(url: BaseUrl) -> Self {
        url.to_string()
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` is each URL that a request may go to, or the error.
    #[track_caller]
    fn check(typed: &str, expected: &str) {
        let found = match typed.parse::<BaseUrl>() {
            Ok(url) => Vec::from_iter(url.roots().iter().map(|root| url.chat_url(root).to_string())).join(" "),
            Err(error) => error,
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn an_address_is_understood_however_it_is_typed() {
        for typed in ["/v1", "/v1/", "/v1/chat/completions", "/v1/chat/completions/ "] {
            check(&format!("https://a.test{typed}"), "https://a.test/v1/chat/completions");
        }
        check("localhost:8/", "http://localhost:8/v1/chat/completions http://localhost:8/chat/completions");
        check("https://a.test/api", "https://a.test/api/chat/completions https://a.test/api/v1/chat/completions");
        check("https://a.test/v1beta/openai/", "https://a.test/v1beta/openai/chat/completions");
        check("https://a.test/x/chat/completions?api-version=1", "https://a.test/x/chat/completions?api-version=1");
    }

    #[test]
    fn a_bad_address_is_refused_and_not_repeated() {
        check("a.test/v1", "base_url must start with https:// or http://");
        check("ftp://a.test", "base_url must start with https:// or http://");
        check("", "base_url is no URL (empty host)");
        for typed in ["https://me:hunter2@a.test", "https://a.test/v1?apiKey=hunter2"] {
            check(typed, "base_url must not hold a key or a password; name its variable in api_key_env");
        }
    }

    #[test]
    fn a_key_goes_only_through_tls_or_to_this_machine() {
        for typed in ["https://a.test", "http://LOCALHOST:1", "http://127.0.0.2", "http://[::1]:1", "0.0.0.0:1"] {
            assert!(typed.parse::<BaseUrl>().unwrap().can_take_key(), "{typed}");
        }
        for typed in ["http://a.test", "http://192.0.2.1", "http://localhost.a.test", "http://127.0.0.1.a.test"] {
            assert!(!typed.parse::<BaseUrl>().unwrap().can_take_key(), "{typed}");
        }
    }
}
