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

sha256() {
    if is_macos; then shasum -a 256 "$@"; else sha256sum "$@"; fi
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need PROGRAM [PACKAGE]: installs the package if the program is missing. PACKAGE is Debian's name for it.
need() {
    command -v "$1" >/dev/null || install_package "$1" "${2:-$1}"
}

# Rust links with the C compiler. That takes the C library's development files too, which gcc's package may not bring.
need_c_compiler() {
    need cc gcc
    echo '#include <stdio.h>' | cc -E - >/dev/null 2>&1 || install_package stdio.h libc6-dev
}

# install_package WHAT PACKAGE: says what is missing, and installs the package with the system's package manager.
install_package() {
    for manager in apt-get dnf pacman zypper apk brew none; do
        command -v "$manager" >/dev/null && break
    done
    package=$(package_name "$manager" "$2")
    [ "$manager" != none ] || fail "$1 is missing, and there is no known package manager; install $package"
    [ "$manager" = brew ] || [ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
        fail "$1 is missing, and there is no sudo; install $package as root and try again"
    echo "$1 is missing: installing $package with $manager" >&2
    case $manager in
        apt-get) install_with_apt "$package" ;;
        dnf | zypper) as_root "$manager" install -y "$package" ;;
        pacman) as_root pacman -S --noconfirm "$package" ;;
        apk) as_root apk add "$package" ;;
        brew) brew install "$package" ;;
    esac >&2 || fail "could not install $package; install it and try again"
}

install_with_apt() {
    # One repository that cannot be reached fails the update, but the package may come from another.
    [ -n "${is_apt_updated:-}" ] || as_root apt-get update -qq || true
    is_apt_updated=yes
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}

# package_name MANAGER PACKAGE: prints that package manager's name for a Debian package.
package_name() {
    case $1:$2 in
        dnf:libc6-dev | zypper:libc6-dev) echo glibc-devel ;;
        pacman:libc6-dev) echo glibc ;;
        apk:libc6-dev) echo musl-dev ;;
        dnf:openssh-client | zypper:openssh-client) echo openssh-clients ;;
        pacman:openssh-client) echo openssh ;;
        dnf:procps | pacman:procps) echo procps-ng ;;
        pacman:gh | apk:gh) echo github-cli ;;
        dnf:iproute2) echo iproute ;;
        dnf:shellcheck | zypper:shellcheck) echo ShellCheck ;;
        pacman:python3-pip) echo python-pip ;;
        *) echo "$2" ;;
    esac
}

# The pinned CLIs need Node 20, and Pi and Qwen Code need 22.19. Many distributions have an older one, so this puts
# Node 22 into tests/node/.node22: from conda-forge where there is micromamba, and otherwise from nodejs.org.
use_node_22() {
    has_node_22 && return
    folder=$PWD/tests/node/.node22
    if [ ! -x "$folder/bin/node" ]; then
        if command -v micromamba >/dev/null; then
            echo "installing Node 22 from conda-forge" >&2
            micromamba create --yes --quiet --prefix "$folder" --channel conda-forge 'nodejs>=22.19,<23' >&2 ||
                fail "could not get Node 22 from conda-forge"
        else
            download_node_22 "$folder" || echo "could not get Node 22 from nodejs.org: using the system's Node" >&2
        fi
    fi
    PATH="$folder/bin:$PATH"
}

# download_node_22 FOLDER: the folder appears only if the whole of Node has arrived and runs on this system.
download_node_22() {
    need curl
    system=$(uname | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
    echo "installing Node 22 from nodejs.org" >&2
    mkdir -p "$1.part"
    if curl --fail --silent --show-error --location "https://nodejs.org/dist/v22.19.0/node-v22.19.0-$system.tar.gz" |
        tar -xzf - --strip-components 1 -C "$1.part" && "$1.part/bin/node" --version >/dev/null; then
        rm -rf "$1"
        mv "$1.part" "$1"
    else
        rm -rf "$1.part"
        return 1
    fi
}

has_node_22() {
    node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2219 ? 1 : 0)' \
        2>/dev/null
}

# The pinned CLIs, the MCP SDK, the browser's driver and the linters go into tests/node/node_modules, which git ignores.
need_node_tools() {
    use_node_22
    need node nodejs
    [ "$(node -p 'parseInt(process.versions.node)')" -ge 20 ] ||
        fail "the tests need Node 20 or later, and this is $(node --version); see https://nodejs.org"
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

need_firefox() {
    if is_macos; then
        [ -d /Applications/Firefox.app ] || fail "the web UI's tests need Firefox: brew install --cask firefox"
    elif grep -qsx 'ID=debian' /etc/os-release; then
        command -v firefox >/dev/null || need firefox-esr
    else
        command -v firefox-esr >/dev/null || need firefox
    fi
}

# Debian's package would start nginx as a service, so there it is only unpacked, into tests/node/.nginx.
need_nginx() {
    folder=$PWD/tests/node/.nginx
    PATH="$PATH:/usr/sbin:$folder/usr/sbin"
    if ! command -v nginx >/dev/null && command -v apt-get >/dev/null; then
        echo "nginx is missing: unpacking it into $folder" >&2
        mkdir -p "$folder"
        as_root apt-get update -qq || true
        (cd "$folder" && apt-get download -qq nginx && dpkg -x nginx_*.deb .) >&2 ||
            fail "could not get nginx; install it and try again"
    fi
    need nginx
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
