//! Redaction takes secrets, and leaves code.

use std::{
    fs,
    path::{Path, PathBuf},
};

use agent_room_protocol::Redacted;
use proptest::{prelude::*, test_runner::RngSeed};

const RANDOM: &str = "Q7xT2mV9kL4pR8sW1nB6cD3fG5hJ0zYa";
const HEX: &str = "9944b09199c62bcf9418ad846dd0e4bb";
const SOURCE_EXTENSIONS: [&str; 8] = ["rs", "js", "ts", "css", "html", "toml", "md", "yml"];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if [".git", "target", "node_modules"].iter().any(|name| path.ends_with(name)) {
            continue;
        }
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Checks the text as it is, and as the lines that a diff adds and removes.
#[track_caller]
fn assert_unchanged(text: &str, path: &Path) {
    for sign in ["", "+", "-"] {
        let diff: String = text.lines().map(|line| format!("{sign}{line}\n")).collect();
        for (before, after) in diff.lines().zip(Redacted::new(&diff).lines()) {
            assert_eq!(after, before, "in {}", path.display());
        }
    }
}

#[test]
fn source_that_handles_authentication_is_unchanged() {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/redaction/source"));
    assert_eq!(files.len(), 7);
    for path in files {
        assert_unchanged(&fs::read_to_string(&path).unwrap(), &path);
    }
}

#[test]
fn this_repository_is_unchanged_but_for_the_keys_that_its_tests_make_up() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut files = files_under(root);
    files.retain(|path| SOURCE_EXTENSIONS.iter().any(|wanted| path.extension() == Some(wanted.as_ref())));
    assert!(files.len() > 300, "only {} files were found", files.len());
    for path in files {
        let source = fs::read_to_string(&path).unwrap();
        let is_test = path.strip_prefix(root).unwrap().to_string_lossy().contains("tests");
        let tests_start = if is_test { 0 } else { source.find("#[cfg(test)]\nmod tests").unwrap_or(source.len()) };
        let (product, tests) = source.split_at(tests_start);
        assert_unchanged(product, &path);
        for line in tests.lines().filter(|line| !line.contains("PRIVATE KEY")) {
            let redacted = Redacted::new(line);
            assert_eq!(redacted.split(' ').count(), line.split(' ').count(), "{line} became {redacted}");
        }
    }
}

#[test]
fn only_the_value_is_taken() {
    for (around, secret, kind) in [
        ("GET /\r\nAuthorization: Bearer {}\r\nHost: x", RANDOM, "auth-header"),
        ("> authorization: bearer {} # from the vault", "abc123def", "auth-header"),
        ("Authorization: Bearer {}", "my-secret-token-12345", "auth-header"),
        ("Authorization: Bearer 12|{}", RANDOM, "auth-header"),
        ("Proxy-Authorization: Basic {}", "dXNlcjpwYXNz", "auth-header"),
        ("curl -H 'Authorization: Basic {}' x; ls", "Zm9vOmJhcg==", "auth-header"),
        ("curl -H \"Authorization: Bearer {}\"|sh", RANDOM, "bearer-token"),
        (r#"{"Authorization": "Token {}", "a": 1}"#, HEX, "auth-header"),
        (r#"r.Header.Set("Authorization", "Basic {}")"#, "YWRtaW46YWRtaW4=", "auth-header"),
        ("headers['Authorization'] = '{}'", HEX, "auth-header"),
        ("Authorization: {}", RANDOM, "auth-header"),
        ("Authorization: key={}", RANDOM, "auth-header"),
        ("Authorization: Token token=\"{}\"", HEX, "auth-header"),
        ("Authorization: Negotiate {}", RANDOM, "auth-header"),
        ("Authorization: SharedKey {}", "account:ctzMq410TV3wS7upTBcunJTDLEJwMAZuFPfr0mrrA08=", "auth-header"),
        ("Authorization: Digest username=\"pat\", response=\"{}\", qop=auth", HEX, "auth-header"),
        ("Authorization: AWS4-HMAC-SHA256 SignedHeaders=host;range, Signature={}", HEX, "auth-header"),
        ("use Bearer {}.", "550e8400-e29b-41d4-a716-446655440000", "bearer-token"),
        ("X-Api-Key: {}\nAccept: */*", HEX, "credential"),
        ("AWS_SECRET_ACCESS_KEY={}\r\nDEBUG=1", "wJa1rXUtnF3MI/K7MDENG/bPxRf1CYq8Zk2LmN0p", "credential"),
        ("export NPM_TOKEN=\"{}\" # for CI", RANDOM, "credential"),
        ("the secret: API_KEY={}", RANDOM, "credential"),
        ("client_secret = '{}'", RANDOM, "credential"),
        ("db:\n  password: {}\n  user: app", "Xk9mP2vL8qRt4#zW!b", "credential"),
        (r#"{"refreshToken":"{}"}"#, RANDOM, "credential"),
        ("https://example.com/?access_token={}&page=2", RANDOM, "credential"),
        ("postgres://app:{}@db.example.com/app", "s3cr3tPa55w0rd", "credential"),
    ] {
        let (redacted, found) = Redacted::with_findings(&around.replace("{}", secret));
        assert_eq!(*redacted, around.replace("{}", &format!("[REDACTED:{kind}]")));
        assert_eq!(found.len(), 1, "{around}");
        assert_eq!(Redacted::new(&redacted), redacted);
    }
}

#[test]
fn a_private_key_goes_and_the_code_around_its_lines_stays() {
    for (text, expected) in [
        ("BEGIN\nLINE\nLINE\nAb==\nEND\nok?", "KEY\nok?"),
        ("BEGIN\nshortened\nEND", "KEY"),
        ("BEGIN LINE LINE END", "KEY"),
        ("+BEGIN\r\n+LINE\r\n+Ab==\r\n+END\r\n", "+KEY\r\n"),
        (r#"{"key": "BEGIN\nLINE\nLINE\nEND\n"}"#, r#"{"key": "KEY\n"}"#),
        ("BEGIN\nProc-Type: 4,ENCRYPTED\n\nLINE\nLINE\nEND", "BEGIN\nProc-Type: 4,ENCRYPTED\n\nKEY\nEND"),
        ("\"BEGIN\" +\n\"LINE\" +\n\"Ab==\" +\n\"END\";", "\"BEGIN\" +\n\"KEY\" +\n\"KEY\" +\n\"END\";"),
        ("12:00 BEGIN\n12:01 LINE\n12:02 LINE", "12:00 BEGIN\n12:01 KEY\n12:02 KEY"),
        ("echo 'BEGIN'; touch shown; echo 'END'", "echo 'BEGIN'; touch shown; echo 'END'"),
        ("BEGIN\nLINE\ntouch shown\nEND", "KEY\ntouch shown\nEND"),
    ] {
        assert_eq!(*Redacted::new(&spelled_out(text)), spelled_out(expected));
    }
}

fn spelled_out(text: &str) -> String {
    text.replace("KEY", "[REDACTED:pem-block]")
        .replace("BEGIN", "-----BEGIN RSA PRIVATE KEY-----")
        .replace("END", "-----END RSA PRIVATE KEY-----")
        .replace("LINE", RANDOM)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_random_token_in_a_header_is_taken(token in "[A-Za-z0-9]{24,48}|[a-f0-9]{32}|[a-z0-9]{32}|[A-Za-z0-9_-]{43}") {
        let redacted = Redacted::new(&format!("Authorization: Bearer {token}"));
        prop_assert_eq!(&*redacted, "Authorization: Bearer [REDACTED:auth-header]");
    }
}
