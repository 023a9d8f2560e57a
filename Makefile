export CGO_ENABLED := 0

# Prints the path of each tool, and first installs it into the user's cache folder if it is missing.
TOOL := go run ./internal/testenv/tools/which

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build test e2e lint release bench

build:
	go build -o bin/keelson ./cmd/keelson

# The tests would install the tools too, but on the clock of their time-out.
test:
	@$(TOOL) etcd kube-apiserver kubectl kustomize helm >/dev/null
	go test -timeout 30m ./...

e2e:
	@$(TOOL) etcd kube-apiserver kubectl kube-controller-manager kustomize-controller >/dev/null
	go test -tags e2e -count 1 -timeout 30m -parallel 8 ./test/e2e/...

lint:
	go vet -tags e2e ./...
	npx --yes --package typescript@5.9.3 tsc -p internal/server
	lint="$$($(TOOL) golangci-lint)" && "$$lint" run ./...
	lint="$$($(TOOL) actionlint)" && "$$lint"

# Archives and SHA256SUMS in dist/. VERSION defaults to what git describe says.
release:
	rm -rf dist
	go run ./internal/release -version "$(VERSION)" $(PLATFORMS)

# docs/performance.md lists the variables that name inputs and peers.
bench:
	go test ./bench -run '^$$' -bench '$(or $(BENCH),.)' -benchtime $(or $(TIMES),3)x -timeout 0
