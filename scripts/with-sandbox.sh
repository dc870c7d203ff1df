#!/usr/bin/env bash
# Runs a command with bubblewrap, the sandbox for scripts, on PATH. Linux only.
#
#   scripts/with-r.sh scripts/with-sandbox.sh cargo test --workspace -- --ignored real_fits
#
# The first run installs it into .components/, with micromamba from conda-forge.
set -euo pipefail

source "$(dirname "${BASH_SOURCE[0]}")/components.sh"

(($#)) || fail "usage: $0 COMMAND..."
install bubblewrap bubblewrap
PATH=$components/bubblewrap/bin:$PATH exec "$@"
