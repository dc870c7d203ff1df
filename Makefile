# Conveniences for developers. Users need only cargo.

SHARED ?= ../shared
SCALE ?= 1
PYTHON_FILES = $(shell git ls-files '*.py')
LIBRARY_BENCH = cargo bench --package pk-agent --bench library
IGNORED = cargo test --workspace --tests -- --ignored

.PHONY: help run test dist lint test-real accuracy bench bench-runtime bench-models bench-simulation \
	bench-product bench-desk bench-postgres faults fuzz

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

run: ## Read the sample paper and summarise it
	cargo run --bin 01_hello_world

test: ## Run every test that needs only Rust
	cargo test --workspace

dist: ## Build pk-agent for this system, and pack it into an archive in target/dist
	cargo xtask dist

lint: .components/lint/installed ## Check the Rust, the Python, the workflow and the licences (needs micromamba)
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	.components/lint/bin/ruff format --check $(PYTHON_FILES)
	.components/lint/bin/ruff check $(PYTHON_FILES)
	.components/lint/bin/mypy $(PYTHON_FILES)
	scripts/with-checkers.sh actionlint
	scripts/with-checkers.sh cargo-deny --locked check licenses

test-real: ## Test against real servers and compilers, installed into .components (needs micromamba)
	$(IGNORED) does_not_compile
	scripts/with-llm-servers.sh $(IGNORED) real_servers
	scripts/check-requests.sh
	scripts/with-pds.sh $(IGNORED) real_pds
	$(IGNORED) real_judges real_fits
	scripts/with-postgres.sh $(IGNORED) real_postgres
	scripts/check-desk.sh target/debug/pk-agent

accuracy: ## Score the built-in reader on SHARED/corpus, and read the real NONMEM output in SHARED/nonmem
	cargo test --workspace --no-run
	python3 scripts/accuracy.py target/debug/pk-agent $(SHARED)/corpus
	target/debug/examples/check_nonmem $(SHARED)/nonmem

bench: bench-product bench-runtime bench-models bench-simulation bench-desk bench-postgres ## Run every benchmark below

# The copy is timed, since `cargo bench` puts a build with the tests' features in its place.
bench-product: ## Time every command, route and library entry point, at two sizes
	cargo build --release --package pk-agent
	cp target/release/pk-agent target/release/pk-agent-timed
	$(LIBRARY_BENCH) --no-run
	scripts/with-r.sh scripts/with-postgres.sh python3 bench/product/run.py \
		target/release/pk-agent-timed --library "$(LIBRARY_BENCH) --quiet --"

bench-runtime: .components/langgraph/installed ## Time the runtime beside LangGraph and two Rust peers
	cargo build --release --package pk-bench
	cargo build --release --manifest-path bench/rust-peers/Cargo.toml
	.components/langgraph/bin/python bench/compare.py --scale $(SCALE)

bench-models: .components/langchain/installed ## Time model calls and agents beside LangChain
	cargo run --release --package pk-agents --example model_calls -- \
		.components/langchain/bin/python bench/model_calls/peer.py

bench-simulation: ## Time the simulation beside rxode2
	cargo build --release --package pk-pharmacometrics --example simulation_speed
	scripts/with-r.sh Rscript crates/pharmacometrics/examples/simulation_speed.R \
		target/release/examples/simulation_speed

bench-desk: ## Time the web server over 100,000 threads
	cargo bench --package pk-server --bench load -- 100000

bench-postgres: .components/langgraph-postgres/installed ## Time Postgres and workers beside LangGraph
	cargo build --release --package pk-postgres --example postgres-bench
	scripts/with-postgres.sh .components/langgraph-postgres/bin/python bench/postgres.py

faults: ## Kill processes on SQLite, and workers and Postgres under 10,000 threads; audit what is left
	KILLS=5000 cargo test --package pk-store -- --nocapture g11_kills
	THREADS=10000 scripts/with-postgres.sh cargo test --package pk-postgres -- \
		--ignored --nocapture real_postgres_faults

fuzz: ## Feed the document parsers a million damaged files, for a few minutes
	PROPTEST_CASES=150000 PROPTEST_RNG_SEED=17 cargo test --release --package pk-documents \
		--all-features --test it -- --include-ignored fuzz bomb

.components/lint/installed: scripts/lint-requirements.txt
.components/langgraph/installed: bench/requirements.txt
.components/langchain/installed: bench/model_calls/requirements.txt
.components/langgraph-postgres/installed: bench/postgres-requirements.txt
.components/%/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
