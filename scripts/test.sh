#!/usr/bin/env bash
# The whole test matrix. Run it through `make test`, which provides the tools.
set -euo pipefail
cd "$(dirname "$0")/.."

# A test that lacks a tool fails instead of skipping.
export ATOMICGEN_REQUIRE_TOOLS=1

step() {
	echo "== $1 (at ${SECONDS}s)"
	shift
	env "$@"
}
test=(go test -count=1)
expect=ATOMICGEN_EXPECT_PATHS

step default "${test[@]}" ./...
step purego $expect=portable "${test[@]}" -tags purego .
step noasm $expect=portable "${test[@]}" -tags noasm -run ExpectedPaths .
step race $expect=portable CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 "${test[@]}" -race -short ./...
step "arm64 with LSE" $expect=assembly+vector+lse GOARCH=arm64 "${test[@]}" -exec "qemu-aarch64 -cpu neoverse-n1" .
step "arm64 with LL/SC" $expect=assembly+vector GOARCH=arm64 "${test[@]}" -exec "qemu-aarch64 -cpu cortex-a72" \
	-run 'ExpectedPaths|Claim|CloseSeals' .
step "amd64 without AVX2" $expect=assembly GOARCH=amd64 "${test[@]}" -exec "qemu-x86_64 -cpu Nehalem" .
step peers go test -C bench -count=1 -bench . -benchtime 1x ./...
step fuzz scripts/fuzz.sh 10000x
step outside scripts/outside.sh
step api scripts/api.sh check

# Only compiling matters here, so skip the optimiser.
build() {
	step "build $1" "GOOS=${1%/*}" "GOARCH=${1#*/}" go build -gcflags='all=-N -l -dwarf=false' "${@:2}"
}
build windows/amd64 ./...
build linux/386 ./...
build js/wasm ./...
# The drivers are slow to compile, and the packages that use them have the same
# files on these two as on linux/amd64.
build darwin/arm64 . ./worker ./counter ./drift ./store/filestore
build linux/riscv64 . ./worker ./counter ./drift ./store/filestore
echo "== passed in ${SECONDS}s"
