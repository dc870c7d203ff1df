#!/usr/bin/env bash
# Checks what the gateway sends, and what our mocks answer, against the providers' official SDKs.
# The first run installs the SDKs into .components/. No provider is called.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

sdks=.components/sdks
[[ -d $sdks ]] || python3 -m venv "$sdks"
"$sdks/bin/pip" install --quiet --no-compile --disable-pip-version-check -r scripts/sdk-requirements.txt

exchanges=$(mktemp -d)
trap 'rm -r "$exchanges"' EXIT
PK_TEST_EXCHANGES=$exchanges cargo test --quiet -p pk-llm-provider --test it -- conformance schemas
"$sdks/bin/python" scripts/check_exchanges.py "$exchanges"
