export CGO_ENABLED := 0
# The linter caches findings with their absolute paths, so a cache shared between checkouts reports the wrong files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

PREFIX    ?= $(HOME)/.local
VERSION   ?= $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' protocol/catalogue.go)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
PROGRAMS  := ./cmd/deltad ./cmd/deltatui
DIST_DOCS := $(wildcard *.md LICENSE docs/*.md screenshots/*.png) agent/example/orders/main.go

.DEFAULT_GOAL := help
.PHONY: help run demo build install test soak lint bench screenshots dist dist-docs clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

run: build ## start the daemon and open the console, on your own data
	@if [ -t 0 ] && [ -t 1 ]; then exec bin/deltatui; fi; \
	bin/deltad start && printf '\n%s\n  %s\n  %s\n  %s\n' \
		'There is no terminal for the console, so only the daemon was started. Next:' \
		'bin/deltatui                 open the console in a terminal' \
		'bin/deltad agent add NAME    make a key; the agent then runs with DELTA_AGENT=NAME' \
		'bin/deltad stop              stop the daemon'

demo: build ## watch scripted agents at work, on throwaway data
	go build -o bin/ ./cmd/deltademo
	@bin/deltademo $(ARGS)

build: ## build bin/deltad and bin/deltatui
	go build -o bin/ $(PROGRAMS)

install: build ## copy both programs to PREFIX/bin (default: ~/.local/bin)
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/deltad bin/deltatui '$(DESTDIR)$(PREFIX)/bin'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'Add $(PREFIX)/bin to your PATH.' ;; esac

test: ## run all tests, and the daemon's again on PostgreSQL if it is installed
	go test -timeout 30m ./...
	go run ./store/pgcluster/with go test ./daemon/... ./soak -skip 'SteadyLoad|SIGKILL|FullDisk|TenTimes'

soak: ## run the long tests of crashes and load
	DELTA_SOAK=1 go test -p 1 -count=1 -timeout=0 -v ./daemon ./soak -run 'OddInput|Linearizable|Acknowledged|TenTimes'
	DELTA_SOAK=1 go run ./store/pgcluster/with go test -count=1 -timeout=0 -v ./soak -run Linearizable
	DELTA_SOAK=1 go test -count=1 -timeout=0 -v ./soak -run ANightsWork
	DELTA_SOAK=1 go run ./store/pgcluster/with go test -count=1 -timeout=0 -v ./soak -run ANightsWork
	DELTA_SOAK=1 go test -count=1 -timeout=0 -v ./soak -run SteadyLoad

lint: ## check formatting, and run go vet and golangci-lint
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	golangci-lint run ./...

bench: build ## measure the built programs; ARGS='-only NAME' picks a suite
	go build -o bin/ ./bench
	bin/bench $(ARGS)

screenshots: build ## draw the pictures in screenshots/ again
	go run ./screenshots

dist: ## write archives and their checksums to dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		name=delta-$(VERSION)-$$platform; echo "dist/$$name.tar.gz"; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -trimpath \
			-ldflags '-s -w -X delta/protocol.Version=$(VERSION)' -o dist/$$name/ $(PROGRAMS) ./cmd/deltademo; \
		tar -cf - $(DIST_DOCS) | tar -C dist/$$name -xf -; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

# docs/links_test.go checks that these link only to one another.
dist-docs:
	@echo $(DIST_DOCS)

clean: ## remove bin/ and dist/
	rm -rf bin dist
