//! How a request reaches the server: TLS, the user's proxy, and time limits.

use std::{env, time::Duration};

use anyhow::{Context, Result, ensure};
use hyper_util::client::proxy::matcher::Matcher;
use ureq::{
    Agent, Proxy,
    tls::{RootCerts, TlsConfig, TlsConfigBuilder},
};

use crate::endpoint::BaseUrl;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A model on a CPU can take many minutes over a long prompt before it sends a byte.
const READ_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub fn open(url: &BaseUrl, has_key: bool) -> Result<Agent> {
    ensure!(!has_key || url.can_take_key(), "a key is not sent to another machine over plain HTTP");
    let config = Agent::config_builder()
        .tls_config(tls_library().root_certs(RootCerts::PlatformVerifier).build())
        .proxy(proxy_for(url, variable_in_either_case)?)
        // A redirect would take the key and the user's code to an address that they have not confirmed.
        .max_redirects(0)
        .http_status_as_error(false)
        // A server may close a connection while a tool runs, and a request on it would then be lost.
        .max_idle_connections(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(READ_TIMEOUT))
        .user_agent(concat!("agent-room/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().new_agent())
}

#[cfg(target_os = "macos")]
fn tls_library() -> TlsConfigBuilder {
    TlsConfig::builder().provider(ureq::tls::TlsProvider::NativeTls)
}

#[cfg(not(target_os = "macos"))]
#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and aws-lc is a far larger C build")]
fn tls_library() -> TlsConfigBuilder {
    TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
}

/// ureq 3.6 would take `HTTPS_PROXY` for plain HTTP too, and reads no address ranges in `NO_PROXY`.
fn proxy_for(url: &BaseUrl, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let target = url.with_path("/");
    let setting = variable(&format!("{}_proxy", target.scheme())).or_else(|| variable("all_proxy"));
    let Some(setting) = setting.filter(|_| !url.is_on_this_machine()) else { return Ok(None) };
    let proxy = Proxy::new(&setting).context("cannot use the proxy that the environment names")?;
    let rules = Matcher::builder().all(setting).no(variable("no_proxy").unwrap_or_default()).build();
    Ok(rules.intercept(&target.as_str().parse()?).map(|_| proxy))
}

fn variable_in_either_case(name: &str) -> Option<String> {
    [name, &name.to_uppercase()].into_iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(name: &str) -> Option<String> {
        match name {
            "https_proxy" => Some("secure.test:3128".into()),
            "all_proxy" => Some("socks5://any.test:1080".into()),
            "no_proxy" => Some("office.test, 192.0.2.0/24".into()),
            _ => None,
        }
    }

    #[test]
    fn the_proxy_depends_on_the_scheme_and_the_host() {
        for (url, expected) in [
            ("https://a.test", Some("secure.test")),
            ("http://a.test", Some("any.test")),
            ("https://gpu.office.test", None),
            ("http://192.0.2.7:11434", None),
            ("http://localhost:11434", None),
        ] {
            let proxy = proxy_for(&url.parse().unwrap(), variable).unwrap();
            assert_eq!(proxy.as_ref().map(Proxy::host), expected, "{url}");
        }
    }
}
