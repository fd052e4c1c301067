#!/bin/sh
# Installs the programs that the tests need and that are missing, or says what to install.
# Given `uv`, it installs only that.
set -eu
cd "$(dirname "$0")/.."

if ! command -v uv >/dev/null && [ ! -x target/uv/bin/uv ]; then
    python3 -m pip install --quiet --disable-pip-version-check --target target/uv uv
fi
[ "${1:-}" = uv ] && exit 0

# Debian has no geckodriver.
if ! command -v "${GECKODRIVER:-geckodriver}" >/dev/null && [ ! -x target/geckodriver/bin/geckodriver ]; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/target/geckodriver" --channel conda-forge geckodriver
    else
        cargo install --quiet --locked --debug --root target/geckodriver geckodriver
    fi
fi

missing=
# need PACKAGE PROGRAM...: any of the programs will do.
need() {
    package=$1
    shift
    for program in "$@"; do
        command -v "$program" >/dev/null && return
    done
    missing="$missing $package"
}
need chromium "${CHROMIUM:-chromium}" chromium-browser google-chrome
need chromium-driver "${CHROMEDRIVER:-chromedriver}"
need firefox-esr "${FIREFOX:-firefox-esr}" firefox
need bubblewrap bwrap
need bzip2 bzip2
need curl curl wget
need gcc cc
need npm npm "${AXE_CORE:+true}"
need xz-utils xz
need zstd zstd
[ -z "$missing" ] && exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "The tests need these packages. On Debian: sudo apt-get install$missing" >&2
    exit 1
fi
apt-get update -qq
# shellcheck disable=SC2086 # Each word is a package.
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $missing fonts-dejavu-core >/dev/null
