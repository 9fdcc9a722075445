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
test=(go test -count=1 -vet=off) # `make lint` vets
expect=ATOMICGEN_EXPECT_PATHS

# The drivers are slow to compile. These packages need none of the large ones,
# and hold all of the library's code that differs between systems.
core=(. ./worker ./counter ./drift ./store/filestore)

# SQLite needs cgo, with which most dependencies are compiled again. So it runs
# under the race detector, which needs that too, and -O0 spares it a long build.
step default "${test[@]}" -skip '^TestSQLite$' work
step "planted faults" "${test[@]}" ./worker -run TestPlantedFaults -plant
step purego $expect=portable "${test[@]}" -tags purego .
step noasm $expect=portable "${test[@]}" -tags noasm -run ExpectedPaths .
step race $expect=portable CGO_ENABLED=1 CGO_CFLAGS=-O0 GORACE=atexit_sleep_ms=0 "${test[@]}" -race -short \
	"${core[@]}" ./store/pgstore ./store/redisstore ./integration/sqlite
step "arm64 with LSE" $expect=assembly+vector+lse GOARCH=arm64 "${test[@]}" -exec "qemu-aarch64 -cpu neoverse-n1" .
step "arm64 with LL/SC" $expect=assembly+vector GOARCH=arm64 "${test[@]}" -exec "qemu-aarch64 -cpu cortex-a72" \
	-run 'ExpectedPaths|Claim|CloseSeals' .
step "amd64 without AVX2" $expect=assembly GOARCH=amd64 "${test[@]}" -exec "qemu-x86_64 -cpu Nehalem" -short .
step benchmarks "${test[@]}" -run '^$' -bench . -benchtime 1x ./bench
step fuzz scripts/fuzz.sh 10000x

step cross scripts/cross.sh "darwin/arm64 linux/386 linux/riscv64 js/wasm" "${core[@]}"
# Everything, on the one target that is both 32-bit and not Unix.
step "cross, whole" scripts/cross.sh windows/386
# This is last, so that a stale pin hides no other failure.
step outside scripts/outside.sh
echo "== passed in ${SECONDS}s"
