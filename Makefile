BIN := .venv/bin
DEMO_TABLE := build/demo/shop.db/orders

.PHONY: build demo test interop wheel packaging fuzz sanitize release-check lint format docs bench clean

## Installs what is missing, and builds .venv/bin/headrace and the Python package.
build:
	@scripts/setup

## Loads a sample and prints it.
demo: build
	@rm -rf build/demo
	$(BIN)/headrace write $(DEMO_TABLE) examples/orders.csv --partition-key country
	$(BIN)/headrace info $(DEMO_TABLE)
	$(BIN)/headrace read $(DEMO_TABLE)
	@printf '\nNow load a file of your own:\n\n  %s\n\n' \
	  '$(BIN)/headrace write warehouse/my.db/my_table my_file.csv'

build/dev/tests/headrace_tests: build
	@cmake --build build/dev --target headrace_tests

## The C++ and Python tests that need no other implementation.
test: build/dev/tests/headrace_tests
	build/dev/tests/headrace_tests --gtest_brief=1
	$(BIN)/pytest --quiet --ignore tests/interop --ignore tests/packaging

## Exchanges tables with Java Paimon, Spark and pypaimon, in each catalog and store. Needs micromamba.
interop: build
	@scripts/install-packages default-jdk-headless maven ieee-data dataset-fashion-mnist ffmpeg iproute2
	@scripts/install-packages postgresql mariadb-server-core mariadb-client-core openssl
	tests/interop/setup-peers
	scripts/loopback-only $(BIN)/pytest --quiet tests/interop

## A manylinux wheel in dist/, which installs without a compiler. Needs micromamba.
wheel: build
	scripts/build-wheel dist

## Installs the wheel and the CMake package elsewhere, and uses them. Needs micromamba.
packaging: build
	@scripts/install-packages debootstrap
	$(BIN)/pytest --quiet tests/packaging -m 'not compiles'

## Ten minutes of each libFuzzer target. Needs micromamba.
fuzz: build
	scripts/fuzz

## The C++ tests under ASan and UBSan, and then under TSan.
sanitize: build
	scripts/sanitize address,undefined thread

## What takes too long for CI. Needs micromamba.
release-check: build/dev/tests/headrace_tests
	@scripts/install-packages debootstrap
	$(BIN)/pytest --quiet tests/packaging -m compiles
	HEADRACE_SEEDS=1-20000 build/dev/tests/headrace_tests --gtest_filter='SimulationTest.NoCommit*'
	HEADRACE_TURN_SEEDS=3 scripts/loopback-only $(BIN)/pytest tests/interop/test_compacted_turns.py
	HEADRACE_SLOW_FAULTS=1 scripts/loopback-only $(BIN)/pytest tests/interop/test_store_faults.py tests/interop/test_hdfs_faults.py
	HEADRACE_COMMITS_EACH=300 scripts/loopback-only $(BIN)/pytest tests/interop/test_hdfs.py -k race
	HEADRACE_COMMITS_EACH=1000 scripts/loopback-only $(BIN)/pytest tests/interop/test_rest_catalog.py -k race_with
	HEADRACE_COMMITS_EACH=1000 scripts/loopback-only $(BIN)/pytest tests/interop/test_jdbc.py -k a_race
	HEADRACE_COMMITS_EACH=1000 scripts/loopback-only $(BIN)/pytest tests/interop/test_hive_lock.py -k race_with
	scripts/test-torch
	HEADRACE_SHREDDING_SEEDS=30 scripts/loopback-only $(BIN)/pytest tests/interop/test_variant_shredding.py -k java
	$(MAKE) sanitize fuzz

## clang-format, ruff, mypy and clang-tidy. Needs micromamba.
lint: build
	nice -n 19 scripts/lint

format: build
	scripts/lint --format

## Regenerates docs/options.md and docs/speed.svg.
docs: build/dev/tests/headrace_tests
	HEADRACE_WRITE_DOCS=1 build/dev/tests/headrace_tests --gtest_brief=1 --gtest_filter='OptionTable.*'
	$(BIN)/python bench/chart.py

## The figures of docs/benchmarks.md.
bench: build
	@scripts/install-packages default-jdk-headless maven dataset-fashion-mnist iproute2
	tests/interop/setup-peers bench
	$(BIN)/python bench/speed.py
	$(BIN)/python bench/speed.py commits large-blobs --directory /var/tmp --beside python floor
	$(BIN)/python bench/speed.py --threads 16 --repeats 3 --beside
	$(BIN)/python bench/lookup_upserts.py
	$(BIN)/python bench/lookup_upserts.py --columns 5
	$(BIN)/python bench/compaction.py
	$(BIN)/python bench/edits.py
	$(BIN)/python bench/small_changes.py
	$(BIN)/python bench/narrow_reads.py
	$(BIN)/python bench/races.py
	$(BIN)/python bench/memory.py
	HEADRACE_THREADS=16 $(BIN)/python bench/memory.py
	$(BIN)/python bench/blob_copy.py
	$(BIN)/python bench/history.py
	$(BIN)/python bench/stream_growth.py
	$(BIN)/python bench/text_load.py
	scripts/loopback-only $(BIN)/python bench/ray_load.py
	$(BIN)/python bench/large_commit.py
	scripts/loopback-only $(BIN)/python bench/remote.py

clean:
	rm -rf build dist .venv
