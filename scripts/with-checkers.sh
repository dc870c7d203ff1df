#!/usr/bin/env bash
# Runs a command with actionlint, shellcheck and cargo-deny on PATH.
#
#   scripts/with-checkers.sh actionlint
#
# The first run installs them into .components/, with micromamba from conda-forge.
set -euo pipefail

source "$(dirname "${BASH_SOURCE[0]}")/components.sh"

(($#)) || fail "usage: $0 COMMAND..."
install checkers actionlint=1.7.12 cargo-deny=0.19.0 shellcheck=0.11.0
PATH=$components/checkers/bin:$PATH exec "$@"
