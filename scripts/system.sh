#!/bin/sh
# Installs what pip cannot, if it is missing: `system.sh mosquitto|node|chromium` or `system.sh venv PYTHON`.
set -eu
PATH="$PATH:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin"

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install() {
    echo "Installing $1 with the system's package manager."
    if has apt-get; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1"
    elif has brew; then brew install "$1"
    elif has dnf; then as_root dnf install -y "$1"
    elif has pacman; then as_root pacman -S --noconfirm "$1"
    elif has zypper; then as_root zypper --non-interactive install "$1"
    elif has apk; then as_root apk add "$1"
    else
        echo "No package manager found: install $1, then try again." >&2
        exit 1
    fi
}

case "$1" in
mosquitto)
    has mosquitto || install mosquitto
    ;;
chromium)
    has chromium || has chromium-browser || install chromium
    ;;
node)
    has node || if has brew; then install node; else install nodejs; fi
    has npm || install npm
    ;;
venv)
    "$2" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
        echo "gda needs Python 3.11 or later; name one, as in: make demo PYTHON=python3.12" >&2
        exit 1
    }
    # Debian and Ubuntu ship Python without the part that puts pip in a new environment.
    "$2" -c 'import ensurepip' 2>/dev/null ||
        install "$("$2" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    ;;
esac
