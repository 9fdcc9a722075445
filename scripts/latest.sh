#!/usr/bin/env bash
# Usage: latest.sh [ARGUMENTS OF go test]. Tests a copy of every module on the
# newest release of each dependency, which is what most importers will have.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - | tar -xf - -C "$work"
cd "$work"

# The direct requirements of the published modules. A workspace builds with the
# highest version that any module requires, so raising one raises them all.
mapfile -t published < <(scripts/published.sh | sed 's|$|/go.mod|')
mapfile -t newest < <(awk -v ours="$(GOWORK=off go list -m)" \
	'$NF ~ /^v[0-9]/ && index($(NF-1), ours) != 1 { print $(NF-1) "@latest" }' "${published[@]}" | sort -u)
GOWORK=off go get -C integration "${newest[@]}"
GOWORK=off go list -C integration -m "${newest[@]%@latest}"

# The default is every test. That takes in the stores' failovers, under Sentinel and in
# a Redis Cluster too, and the tests that do not compile with the oldest drivers.
everything=false
if (($# == 0)); then
	everything=true
	set -- work ./store/redisstore/testdata/latest
fi
# SQLite needs cgo, and uses nothing that was raised.
ATOMICGEN_REQUIRE_TOOLS=1 go test -count=1 -skip '^TestSQLite$' "$@"

# The root package links to the runtime, and relies on what the compiler inlines.
if $everything; then
	newest_go=$(GOWORK=off go list -m -f '{{.Version}}' go@latest)
	echo "== the root package on Go $newest_go"
	GOTOOLCHAIN=go$newest_go go test -count=1 .
fi
