#!/usr/bin/env bash
# Runs a command with a Python that has Pharmpy on PATH.
#
#   scripts/with-pharmpy.sh python check.py
#
# The first run installs it into .components/ (about 1 GB), with pip.
set -euo pipefail

scripts=$(dirname "${BASH_SOURCE[0]}")
source "$scripts/components.sh"

(($#)) || fail "usage: $0 COMMAND..."
prefix=$components/pharmpy
if [[ ! $prefix/.installed -nt $scripts/pharmpy-requirements.txt ]]; then
    echo "Installing Pharmpy" >&2
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet --no-compile -r "$scripts/pharmpy-requirements.txt" >&2
    touch "$prefix/.installed"
fi
PATH=$prefix/bin:$PATH exec "$@"
