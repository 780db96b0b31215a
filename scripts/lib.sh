# shellcheck shell=sh
# What the scripts share. They source it.

fail() {
    echo "error: $*" >&2
    exit 1
}

# rustup does not put cargo on the PATH of the shell that installed it.
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
command -v cargo >/dev/null || fail "Rust is not installed; see https://rustup.rs"

is_macos() {
    [ "$(uname)" = Darwin ]
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need PROGRAM [PACKAGE]: installs it with the system's package manager if it is missing, and says so first.
need() {
    command -v "$1" >/dev/null && return
    package=${2:-$1}
    for manager in apt-get dnf pacman zypper apk brew none; do
        command -v "$manager" >/dev/null && break
    done
    [ "$manager" != none ] || fail "$1 is missing, and there is no known package manager; install $package"
    echo "$1 is missing: installing $package with $manager" >&2
    case $manager in
        apt-get) as_root apt-get update -qq && as_root apt-get install -y -qq --no-install-recommends "$package" ;;
        dnf | zypper) as_root "$manager" install -y "$package" ;;
        pacman) as_root pacman -S --noconfirm "$package" ;;
        apk) as_root apk add "$package" ;;
        brew) brew install "$package" ;;
    esac >&2 || fail "could not install $package; install it and try again"
}

# Pi and Qwen Code need Node 22. If this machine's is older, micromamba, where there is one, gets it from conda-forge.
use_node_22() {
    has_node_22 && return
    folder=$PWD/tests/node/.node22
    if [ ! -x "$folder/bin/node" ] && command -v micromamba >/dev/null; then
        echo "installing Node 22 from conda-forge" >&2
        micromamba create --yes --quiet --prefix "$folder" --channel conda-forge 'nodejs>=22.19,<23' >&2 ||
            fail "could not get Node 22 from conda-forge"
    fi
    PATH="$folder/bin:$PATH"
}

has_node_22() {
    node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2219 ? 1 : 0)' \
        2>/dev/null
}

# The pinned CLIs, the MCP SDK, the browser's driver and the linters go into tests/node/node_modules, which git ignores.
need_node_tools() {
    use_node_22
    need node nodejs
    need npm
    cmp -s tests/node/package-lock.json tests/node/node_modules/.installed && return
    echo "installing the pinned CLIs from npm" >&2
    npm ci --prefix tests/node --no-audit --no-fund >&2 || fail "could not get the pinned CLIs from npm"
    cp tests/node/package-lock.json tests/node/node_modules/.installed
}

need_chromium() {
    if is_macos; then
        [ -d "/Applications/Google Chrome.app" ] || fail "the web UI's tests need Chrome: brew install --cask google-chrome"
    else
        command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || need chromium
    fi
}

# The agents in the tests are shell scripts that use GNU's sed and setsid. On macOS those come from Homebrew. So does
# sleep, because macOS hides the environment of its own programs, by which a test's strays are found.
prepare_macos() {
    is_macos || return 0
    command -v brew >/dev/null || fail "the tests need Homebrew; see https://brew.sh"
    opt=$(brew --prefix)/opt
    PATH="$opt/coreutils/libexec/gnubin:$opt/gnu-sed/libexec/gnubin:$PATH:$opt/util-linux/bin"
    need gsleep coreutils
    need gsed gnu-sed
    need setsid util-linux
    # The usual limit is 256 open files, which the tests of one process share.
    # shellcheck disable=SC3045 # macOS's sh has these flags.
    ulimit -S -n 4096
}

# Runs a command with no network but loopback, where the system lets us make such a namespace.
offline() {
    user=$([ "$(id -u)" = 0 ] || echo --map-root-user)
    if unshare ${user:+"$user"} --net ip link set lo up 2>/dev/null; then
        unshare ${user:+"$user"} --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
    else
        echo "no network namespace here: the CLIs are kept local by their settings alone" >&2
        "$@"
    fi
}

# Undo is also tested on a disk that ignores case. A Mac's does. On Linux, root can mount a small exFAT image, which is
# taken away again when the script ends.
mount_caseless_disk() {
    is_macos && return
    if [ "$(id -u)" != 0 ] || [ ! -e /dev/fuse ] || ! command -v apt-get >/dev/null; then
        echo "no disk that ignores case can be mounted here: those tests run only if TMPDIR is on one" >&2
        return
    fi
    need mkfs.exfat exfatprogs
    need mount.exfat-fuse exfat-fuse
    disk=$(mktemp -d)
    trap 'umount "$disk/mount" 2>/dev/null; rm -rf "$disk"' EXIT
    mkdir "$disk/mount"
    truncate -s 256M "$disk/image"
    if mkfs.exfat "$disk/image" >/dev/null && mount -t exfat-fuse -o loop "$disk/image" "$disk/mount" >/dev/null; then
        export CASELESS_TMPDIR="$disk/mount"
    else
        echo "the exFAT image could not be mounted: the tests on a disk that ignores case are skipped" >&2
    fi
}
