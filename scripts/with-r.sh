#!/usr/bin/env bash
# Runs a command with R, nlmixr2, rxode2 and their compilers on PATH.
#
#   scripts/with-r.sh Rscript model.R
#
# The first run installs them into .components/ (about 2 GB), with micromamba from conda-forge.
set -euo pipefail

source "$(dirname "${BASH_SOURCE[0]}")/components.sh"

(($#)) || fail "usage: $0 COMMAND..."
install r r-nlmixr2
PATH=$components/r/bin:$PATH exec "$@"
