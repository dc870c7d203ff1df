# What the with-*.sh scripts share: the folder of real components, and how one gets there.
# shellcheck shell=bash

components=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.components

fail() {
    echo "$(basename "$0" .sh): $*" >&2
    exit 1
}

# install NAME PACKAGE...: puts packages from conda-forge into .components/NAME, once.
install() {
    local name=$1 prefix=$components/$1
    shift
    [[ -e $prefix/.installed ]] && return
    command -v micromamba >/dev/null ||
        fail "micromamba is needed to install $name: see https://mamba.readthedocs.io"
    echo "Installing $*" >&2
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/.installed"
}
