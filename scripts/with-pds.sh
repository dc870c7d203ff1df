#!/usr/bin/env bash
# Runs a command beside Bluesky's real personal data server on loopback, then stops it.
#
#   scripts/with-pds.sh cargo test -p pk-tools -p lesson-06-publish-post -- --ignored real_pds
#
# The first run installs Node 22 (with micromamba, from conda-forge) and the server (with npm) into
# .components/. The command gets the server's address in PK_TEST_PDS_URL. It has two empty accounts,
# pk-client.test and pk-lesson.test, whose password is mock-abcd-efgh.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
components=$(dirname "$scripts")/.components
node=$components/node pds=$components/pds log=$components/logs/pds.log

fail() {
    echo "with-pds: $*" >&2
    exit 1
}

(($#)) || fail "usage: $0 COMMAND..."
mkdir -p "$pds" "$components/logs"
cp "$scripts"/pds/* "$pds"
if [[ ! -e $pds/.installed ]]; then
    command -v micromamba >/dev/null ||
        fail "micromamba is needed to install Node: see https://mamba.readthedocs.io"
    echo "Installing Node and the server" >&2
    micromamba create --quiet --yes --prefix "$node" --override-channels -c conda-forge nodejs=22
    (cd "$pds" && PATH=$node/bin:$PATH npm install --ignore-scripts --no-audit --no-fund)
    touch "$pds/.installed"
fi

data=$(mktemp -d)
# A clean environment, so that no key reaches it.
env -i TMPDIR="$data" "$node/bin/node" "$pds/serve.js" "$data/address" >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server" 2>/dev/null || true; rm -rf "$data"' EXIT

for _ in {1..600}; do
    [[ ! -e $data/address ]] && kill -0 "$server" 2>/dev/null || break
    sleep 0.2
done
[[ -e $data/address ]] || fail "the server did not start: see $log"
PK_TEST_PDS_URL=$(<"$data/address") "$@"
