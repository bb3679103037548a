.PHONY: build test race lint conformance demo bench docs

# Where the programs of test/peers/package.json are installed.
KITBAG_TEST_NPM ?= $(CURDIR)/.cache/peers

build:
	CGO_ENABLED=0 go build -trimpath -o bin/kitbag ./cmd/kitbag

test:
	go test ./...

race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -short ./...

lint:
	go vet ./...
	golangci-lint run
	ruff check integrations
	ruff format --check integrations
	mypy --strict integrations/hermes

$(KITBAG_TEST_NPM)/node_modules:
	mkdir -p $(KITBAG_TEST_NPM)
	cp test/peers/package.json $(KITBAG_TEST_NPM)
	npm install --prefix $(KITBAG_TEST_NPM) --ignore-scripts --no-audit --no-fund

conformance: | $(KITBAG_TEST_NPM)/node_modules
	KITBAG_TEST_NPM=$(KITBAG_TEST_NPM) go test -count=1 -run '^TestConformance' ./test

demo: build
	@examples/demo.sh bin/kitbag

# The peers get a network of their own, with only loopback.
bench: build | $(KITBAG_TEST_NPM)/node_modules
	go build -o bin/bench ./tools/bench
	KITBAG_TEST_NPM=$(KITBAG_TEST_NPM) unshare -rn sh -c 'ip link set lo up && bin/bench "$$@"' sh $(BENCH)

docs:
	go run ./tools/docgen
