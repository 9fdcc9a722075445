#!/usr/bin/env bash
# Usage: api.sh check|record. Compares the exported API with api/atomicgen.api.
# An incompatible change always fails. An addition fails a check until it is
# recorded, so that it is protected too.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
file=api/atomicgen.api
export GOFLAGS=-trimpath CGO_ENABLED=0 GOOS=linux GOARCH=amd64

compare() { apidiff -m "$@" "$file" "$module" 2> >(grep -v '^Ignoring internal package' >&2); }

if [[ $1 == record ]]; then
	changes=
	[[ ! -e $file ]] || changes=$(compare -incompatible)
	[[ -n $changes ]] || exec apidiff -m -w "$file" "$module"
else
	changes=$(compare)
fi
if [[ -n $changes ]]; then
	printf '%s\nThe exported API has changed. Undo incompatible changes, and record the rest with: make api\n' "$changes" >&2
	exit 1
fi
