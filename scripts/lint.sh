#!/usr/bin/env bash
# Formatting, the type check and the linter, on every module and every variant
# of the root package.
set -euo pipefail
cd "$(dirname "$0")/.."

unformatted=$(gofmt -l .)
if [[ -n $unformatted ]]; then
	printf 'not formatted by gofmt:\n%s\n' "$unformatted" >&2
	exit 1
fi

for module in . bench integration; do
	(
		cd "$module"
		export GOFLAGS="${GOFLAGS:-} -tags=nomsgpack" # as in test.sh
		go mod tidy -diff
		go build ./...
		go vet ./...
		golangci-lint run ./...
	)
done
golangci-lint run --build-tags purego .
GOARCH=arm64 golangci-lint run .
