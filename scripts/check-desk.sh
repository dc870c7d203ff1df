#!/usr/bin/env bash
# Tests the review desk in real Chromium, then its API with schemathesis and the documented clients.
#
#   scripts/check-desk.sh target/debug/pk-agent
#
# The first run installs the test tools into .components/. Chromium is the one in $CHROMIUM or on
# PATH; if there is none, root on Debian gets it with apt-get.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source "$scripts/components.sh"
tools=$components/desk

(($# == 1)) || fail "usage: $0 PK_AGENT"
if [[ -z ${CHROMIUM:-} ]] && ! command -v chromium >/dev/null; then
    { apt-get update -qq && apt-get install -y -qq chromium; } >&2 ||
        fail "install Chromium, or name it in CHROMIUM"
fi
command -v npm >/dev/null || fail "Node 20 or later is needed, for the tests only"
mkdir -p "$tools"
cp "$scripts"/desk/* "$tools"
if ! cat "$tools"/{package.json,requirements.txt} | cmp -s - "$tools/.installed"; then
    (cd "$tools" && npm install --silent --ignore-scripts --no-audit --no-fund)
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --requirement "$tools/requirements.txt"
    cat "$tools"/{package.json,requirements.txt} >"$tools/.installed"
fi

export CHROMIUM=${CHROMIUM:-$(command -v chromium)} PROJECT=$scripts/..
PK_AGENT=$(realpath "$1") PATH=$tools/python/bin:$PATH exec "$scripts/with-r.sh" \
    "$scripts/with-postgres.sh" node --test --test-concurrency=1 --test-reporter=spec "$tools"/*.test.js
