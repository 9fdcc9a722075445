#!/usr/bin/env bash
# Usage: latest.sh [ARGUMENTS OF go test]. Tests a copy of the module on the
# newest release of each dependency, which is what most importers will have.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - | tar -xf - -C "$work"
cd "$work"

mapfile -t newest < <(go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}@latest{{end}}' all)
go get "${newest[@]}"
go mod tidy
ATOMICGEN_REQUIRE_TOOLS=1 go test -count=1 "${@:-./...}"
