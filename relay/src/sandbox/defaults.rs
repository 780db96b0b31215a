//! The paths that every sandbox treats specially. docs/sandbox.md lists them too.

/// This is read-only in the program's folder. Without the file, the next task would have no sandbox.
pub const TEAM_FILE: &str = "agent-room.toml";

/// These are hidden. They are relative to the home directory.
pub const CREDENTIALS: &[&str] = &[
    ".agent-room",
    ".ssh",
    ".gnupg",
    ".password-store",
    ".netrc",
    ".git-credentials",
    ".git-credential-cache",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".oci",
    ".vault-token",
    ".terraform.d/credentials.tfrc.json",
    ".pulumi/credentials.json",
    ".pgpass",
    ".my.cnf",
    ".npmrc",
    ".yarnrc.yml",
    ".pypirc",
    ".gem/credentials",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".gradle/gradle.properties",
    ".composer/auth.json",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/fish/fish_history",
    ".bash_history",
    ".zsh_history",
    ".Xauthority",
    ".mozilla",
    ".thunderbird",
    ".pki",
    "snap/firefox",
    "snap/chromium",
    "Library/Cookies",
    "Library/Safari",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Firefox",
];

/// These are hidden too. They are relative to `~/.config`, and to `XDG_CONFIG_HOME`.
pub const CREDENTIALS_IN_CONFIG: &[&str] = &[
    "gh",
    "hub",
    "glab-cli",
    "git/credentials",
    "github-copilot",
    "gcloud",
    "doctl",
    "rclone",
    "sops",
    "op",
    "containers/auth.json",
    "composer/auth.json",
    "google-chrome",
    "chromium",
    "BraveSoftware",
    "microsoft-edge",
    "mozilla",
];

/// The same for `~/.cache`, or `XDG_CACHE_HOME`.
pub const CREDENTIALS_IN_CACHE: &[&str] = &["huggingface/token", "huggingface/stored_tokens", "git/credential"];

/// Variables that say where credentials are, each with the rest of the path.
pub const CREDENTIALS_BY_VARIABLE: &[(&str, &str)] = &[
    ("SSH_AUTH_SOCK", ""),
    ("GNUPGHOME", ""),
    ("XAUTHORITY", ""),
    ("NETRC", ""),
    ("KUBECONFIG", ""),
    ("DOCKER_CONFIG", ""),
    ("GH_CONFIG_DIR", ""),
    ("AWS_SHARED_CREDENTIALS_FILE", ""),
    ("GOOGLE_APPLICATION_CREDENTIALS", ""),
    ("CARGO_HOME", "credentials"),
    ("CARGO_HOME", "credentials.toml"),
];

/// These can be written. They are relative to the home directory. None has a tool's settings or a folder of `PATH`.
pub const CACHES: &[&str] = &[
    ".npm",
    ".cargo/registry",
    ".cargo/git",
    ".cargo/.package-cache",
    ".cargo/.package-cache-mutate",
    ".bun/install/cache",
    ".yarn/berry/cache",
    ".local/share/pnpm/store",
    "go/pkg",
    ".m2/repository",
    ".gradle/caches",
    ".gradle/wrapper",
    ".gradle/daemon",
    ".gradle/native",
    ".gradle/.tmp",
    ".nuget/packages",
    "Library/Caches",
    "Library/pnpm/store",
];

/// The same for `~/.cache`. The rest of it is read-only, because shells and editors run code from there.
pub const CACHES_IN_CACHE: &[&str] = &[
    "go-build",
    "pip",
    "uv",
    "pypoetry",
    "yarn",
    "pnpm",
    "node",
    "node-gyp",
    "deno",
    "composer",
    "ccache",
    "sccache",
    "zig",
    "claude-cli-nodejs",
];

/// Variables that move a cache, each with the rest of the path.
pub const CACHES_BY_VARIABLE: &[(&str, &str)] = &[
    ("CARGO_HOME", "registry"),
    ("CARGO_HOME", "git"),
    ("CARGO_TARGET_DIR", ""),
    ("GOCACHE", ""),
    ("GOMODCACHE", ""),
    ("npm_config_cache", ""),
    ("PIP_CACHE_DIR", ""),
    ("UV_CACHE_DIR", ""),
];

/// The program gets empty folders in the place of these, where other programs keep their sockets.
pub const TEMPORARY_FOLDERS: &[&str] = &["/tmp", "/var/tmp", "/run"];
pub const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"];

/// What the system needs of `/run`, to look up names and to find its programs.
pub const SYSTEM_PATHS: &[&str] =
    &["/etc/resolv.conf", "/run/systemd/resolve", "/run/systemd/userdb", "/run/nscd", "/run/opengl-driver"];
