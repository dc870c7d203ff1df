#!/usr/bin/env bash
# Runs a command beside two real model servers on loopback, then stops them.
#
#   scripts/with-llm-servers.sh cargo test -p pk-llm-provider -- --ignored real_servers
#
# The first run installs Ollama, llama-server and SmolLM2-135M-Instruct into .components/
# (about 2 GB), with micromamba from conda-forge. The command gets these variables:
#
#   PK_TEST_OLLAMA_HOST       Ollama's address, a value for OLLAMA_HOST
#   PK_TEST_OLLAMA_MODEL      its model, a value for LLM_MODEL
#   PK_TEST_LLAMA_SERVER_URL  llama-server's address, a value for OPENAI_COMPATIBLE_BASE_URL;
#                             it takes any model name, and its context is 2048 tokens
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source "$scripts/components.sh"
logs=$components/logs
servers=()

hub_python() { "$components/hub/bin/python" "$@"; }

free_port() {
    hub_python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Waits for the server that was started last.
wait_for() {
    local name=$1 url=$2
    for _ in {1..600}; do
        curl --silent --fail --noproxy '*' --output /dev/null "$url" && return
        kill -0 "$!" 2>/dev/null || break
        sleep 0.2
    done
    fail "$name did not start: see $logs/$name.log"
}

stop_servers() {
    ((${#servers[@]})) || return 0
    kill "${servers[@]}" 2>/dev/null || true
    wait "${servers[@]}" 2>/dev/null || true
}

import_model() {
    hub_python -c 'import sys, huggingface_hub
huggingface_hub.snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", local_dir=sys.argv[1],
    allow_patterns=["*.json", "model.safetensors", "merges.txt"])' "$components/smol"
    # On a busy machine, one thread is several times faster than all of them.
    printf 'FROM %s\nPARAMETER num_thread 1\n' "$components/smol" >"$components/Modelfile"
    "${ollama[@]}" create smol -f "$components/Modelfile"
    local weights
    weights=$("${ollama[@]}" show smol --modelfile | sed -n 's/^FROM //p')
    "$components/llama.cpp/bin/llama-quantize" "$weights" "$components/smol.partial" Q8_0
    mv "$components/smol.partial" "$components/smol.gguf"
}

(($#)) || fail "usage: $0 COMMAND..."
mkdir -p "$logs" "$components/home"
install ollama 'ollama=*=cpu*'
install llama.cpp 'llama.cpp=*=cpu*'
install hub huggingface_hub
trap stop_servers EXIT

export PK_TEST_OLLAMA_MODEL=ollama:smol
PK_TEST_OLLAMA_HOST=127.0.0.1:$(free_port)
# The servers get a clean environment, so that no key reaches them.
ollama=(env -i PATH="$PATH" HOME="$components/home" OLLAMA_HOST="$PK_TEST_OLLAMA_HOST"
    OLLAMA_NO_CLOUD=1 "$components/ollama/bin/ollama")
"${ollama[@]}" serve >"$logs/ollama.log" 2>&1 &
servers+=($!)
wait_for ollama "http://$PK_TEST_OLLAMA_HOST/api/version"

if [[ ! -e $components/smol.gguf ]]; then
    echo "Importing SmolLM2; its log is $logs/import.log" >&2
    import_model >"$logs/import.log" 2>&1
fi

port=$(free_port)
env -i OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 HOME="$components/home" \
    "$components/llama.cpp/bin/llama-server" --model "$components/smol.gguf" \
    --host 127.0.0.1 --port "$port" --ctx-size 2048 --parallel 1 --threads 1 \
    --jinja --offline --no-webui >"$logs/llama-server.log" 2>&1 &
servers+=($!)
wait_for llama-server "http://127.0.0.1:$port/health"

export PK_TEST_OLLAMA_HOST PK_TEST_LLAMA_SERVER_URL=http://127.0.0.1:$port/v1
"$@"
