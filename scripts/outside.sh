#!/usr/bin/env bash
# Uses the project as a stranger would, from outside the checkout: go install and
# go get from a git URL, and the archive of `make dist`. Each must run the main job.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# rising runs a command, which must print a million rising IDs.
rising() {
	XDG_STATE_HOME=$work/state ATOMICGEN_STORE='' "$@" >"$work/ids"
	sort -n -c -u "$work/ids"
	if [[ $(grep -cE '^[0-9]+$' "$work/ids") != 1000000 ]]; then
		echo "outside: $* did not print a million IDs" >&2
		exit 1
	fi
	echo "ok  ${1#"$work"/}"
}

tar -xzf "$(DIST=$work scripts/dist.sh)" -C "$work"
rising "$work"/atomicgen-*/atomicgen new -n 1000000

# The working tree, published as a tagged repository.
mkdir "$work/repo"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - | tar -xf - -C "$work/repo"
export GIT_CONFIG_GLOBAL=$work/gitconfig
git config --global user.name check
git config --global user.email check@example.invalid
git config --global "url.file://$work/repo.insteadOf" "https://$module"
git -C "$work/repo" init -q
git -C "$work/repo" add -A
git -C "$work/repo" commit -qm "Publish"
git -C "$work/repo" tag v0.0.1

# A module cache of its own keeps that version out of the real one, which
# serves the dependencies and has verified them. The flags are those of the
# archive, so that their build is reused.
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
export GOPROXY GOMODCACHE=$work/modules GOPRIVATE=${module%/*} GONOSUMDB='*' GOFLAGS=-trimpath CGO_ENABLED=0 GOWORK=off
cd "$work"

GOBIN=$work/installed go install "$module/cmd/atomicgen@latest" 2> >(grep -v '^go: downloading' >&2)
rising "$work/installed/atomicgen" new -n 1000000
"$work/installed/atomicgen" --version | grep -qx 'atomicgen version v0.0.1'

mkdir importer
cd importer
cat >main.go <<GO
package main

import (
	"bufio"
	"os"

	"$module"
)

func main() {
	g, err := atomicgen.New(atomicgen.Snowflake, 1)
	out := bufio.NewWriter(os.Stdout)
	for i := 0; i < 1000000 && err == nil; i++ {
		var id atomicgen.ID
		id, err = g.Next()
		out.WriteString(id.String() + "\n")
	}
	if out.Flush(); err != nil {
		panic(err)
	}
}
GO
{ go mod init importer && go get "$module@latest"; } 2>log || { cat log >&2; exit 1; }
go build -o importer .
rising "$work/importer/importer"

linked=$(go version -m importer | awk '$1 == "dep" { print $2 }' | grep -vxF -e "$module" -e golang.org/x/sys -e github.com/klauspost/cpuid/v2 || true)
if [[ -n $linked ]]; then
	printf 'outside: the root package also links:\n%s\n' "$linked" >&2
	exit 1
fi
