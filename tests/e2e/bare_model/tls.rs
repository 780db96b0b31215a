//! TLS and proxies. `model.test` is a name that only these tests' own proxy knows.

use std::{
    io::{self, Write},
    net::TcpStream,
    sync::Arc,
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::{
    ask, project_with,
    server::{Connection, Server, read_request, say},
};
use crate::harness::{Sandbox, assert_has};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn config_for(host: &str, authority: &Authority) -> Arc<ServerConfig> {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.into()]).unwrap().signed_by(&key, authority).unwrap();
    #[allow(deprecated, reason = "it is the provider that the product has")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth();
    Arc::new(config.with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap()).unwrap())
}

fn encrypt(socket: TcpStream, config: &Arc<ServerConfig>) -> io::Result<Box<dyn Connection>> {
    Ok(Box::new(StreamOwned::new(ServerConnection::new(Arc::clone(config)).unwrap(), socket)))
}

/// `authority` is the only one that the system trusts.
fn project_trusting(authority: &Authority, base_url: &str) -> Sandbox {
    let mut sandbox = project_with(|_| base_url.into(), "api_key_env = 'SMALL_KEY'");
    sandbox.write("roots.pem", &authority.pem());
    sandbox.set("SSL_CERT_FILE", &sandbox.home.join("roots.pem").display().to_string());
    sandbox.set("SMALL_KEY", "made-up-key");
    sandbox
}

#[test]
fn only_a_certificate_for_that_host_from_a_trusted_authority_is_taken() {
    let trusted = authority("trusted");
    for (config, expected) in [
        (config_for("127.0.0.1", &trusted), "answered: Hello"),
        (config_for("127.0.0.1", &authority("stranger")), "invalid peer certificate: UnknownIssuer"),
        (config_for("model.test", &trusted), "invalid peer certificate: certificate not valid for name"),
    ] {
        let server = Server::behind(move |socket| encrypt(socket, &config), |_| say("Hello"));
        let sandbox = project_trusting(&trusted, &server.url().replace("http:", "https:"));
        assert_has(&ask(&sandbox, "hello").summary, expected);
        assert_eq!(server.requests().is_empty(), expected != "answered: Hello");
    }
}

#[test]
fn the_users_proxy_is_for_other_machines_only() {
    let trusted = authority("trusted");
    let config = config_for("model.test", &trusted);
    let tunnel = move |mut socket: TcpStream| {
        let request = read_request(&socket)?;
        assert_eq!(request.line, "CONNECT model.test:443");
        assert!(request.headers.contains_key("proxy-authorization") && !request.headers.contains_key("authorization"));
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        encrypt(socket, &config)
    };
    let proxy = Server::behind(tunnel, |_| say("Through the tunnel"));
    let plain_proxy = Server::start(|request| say(&request.line));
    let local = Server::replying([say("Direct")]);
    for (mut sandbox, expected) in [
        (project_trusting(&trusted, "https://model.test"), "answered: Through the tunnel"),
        (project_with(|_| "http://model.test".into(), ""), "answered: POST http://model.test/v1/chat/completions"),
        (project_trusting(&trusted, &local.url()), "answered: Direct"),
    ] {
        sandbox.set("https_proxy", &format!("http://pat:word@127.0.0.1:{}", proxy.port));
        sandbox.set("ALL_PROXY", &format!("http://127.0.0.1:{}", plain_proxy.port));
        assert_eq!(ask(&sandbox, "hello").summary, expected);
    }
}
