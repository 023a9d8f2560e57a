export CGO_ENABLED := 0

# Prints the path of each tool, and first installs it into the user's cache folder if it is missing.
TOOL := go run ./internal/testenv/tools/which

.PHONY: build test e2e lint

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
	lint="$$($(TOOL) golangci-lint)" && "$$lint" run ./...
