# Conveniences for developers. Users need only cargo.

SHARED ?= ../shared
SCALE ?= 1
PYTHON_FILES = $(shell git ls-files '*.py')
IGNORED = cargo test --workspace --tests -- --ignored

.PHONY: help run test lint test-real accuracy bench bench-runtime bench-models bench-simulation faults fuzz

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

run: ## Read the sample paper and summarise it
	cargo run --bin 01_hello_world

test: ## Run every test that needs only Rust
	cargo test --workspace

lint: .components/lint/installed ## Check the format, lints and types of the Rust and the Python
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	.components/lint/bin/ruff format --check $(PYTHON_FILES)
	.components/lint/bin/ruff check $(PYTHON_FILES)
	.components/lint/bin/mypy $(PYTHON_FILES)

test-real: ## Test against real servers and compilers, installed into .components (needs micromamba)
	$(IGNORED) g10_
	scripts/with-llm-servers.sh $(IGNORED) real_servers
	scripts/check-requests.sh
	scripts/with-pds.sh $(IGNORED) real_pds
	$(IGNORED) real_judges real_fits

accuracy: ## Score the built-in reader on SHARED/corpus, and read the real NONMEM output in SHARED/nonmem
	cargo test --workspace --no-run
	python3 scripts/accuracy.py target/debug/pk-agent $(SHARED)/corpus
	target/debug/examples/check_nonmem $(SHARED)/nonmem

bench: bench-runtime bench-models bench-simulation ## Run every benchmark below

bench-runtime: .components/langgraph/installed ## Time the runtime beside LangGraph and two Rust peers
	cargo build --release --package pk-bench
	cargo build --release --manifest-path bench/rust-peers/Cargo.toml
	.components/langgraph/bin/python bench/compare.py --scale $(SCALE)

bench-models: .components/langchain/installed ## Time model calls and agents beside LangChain
	cargo run --release --package pk-agents --example model_calls -- \
		.components/langchain/bin/python bench/model_calls/peer.py

bench-simulation: ## Time the simulation beside rxode2
	cargo build --release --package pk-pharmacometrics --features export --example simulation_speed
	scripts/with-r.sh Rscript crates/pharmacometrics/examples/simulation_speed.R \
		target/release/examples/simulation_speed

faults: ## Kill a process at 5,000 random moments, and audit what is left
	KILLS=5000 cargo test --package pk-store -- --nocapture g11_kills

fuzz: ## Feed the document parsers a million damaged files, for a few minutes
	PROPTEST_CASES=150000 PROPTEST_RNG_SEED=17 cargo test --release --package pk-documents \
		--all-features --test it -- --include-ignored fuzz bomb

.components/lint/installed: scripts/lint-requirements.txt
.components/langgraph/installed: bench/requirements.txt
.components/langchain/installed: bench/model_calls/requirements.txt
.components/%/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
