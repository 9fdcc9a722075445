#!/usr/bin/env bash
# Usage: fuzz.sh TIME. Runs every fuzz target for TIME: a duration, or a count
# such as 10000x.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=: read -r file target; do
	echo "fuzz ${target#func }"
	(cd "$(dirname "$file")" && go test -vet=off -run '^$' -fuzz "^${target#func }\$" -fuzztime "$1" -fuzzminimizetime 100x .)
done
