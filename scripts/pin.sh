#!/usr/bin/env bash
# Pins each published module to the siblings that it builds with, tidies it, and
# commits the result. Run it last: a pin names a commit, so a rebase undoes it.
#
# All pins name one commit. The siblings' own go.mod files have older pins there,
# which does no harm, because Go takes the highest version that anything requires.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -n $(git status --porcelain) ]]; then
	echo "pin: a pin names a commit, so commit your changes first" >&2
	exit 1
fi

root=$(GOWORK=off go list -m)
subject="Move the pins"

# alone runs go as an importer's would, but fetches the project from this checkout.
alone() {
	GOWORK=off GOPRIVATE=${root%/*} GIT_CONFIG_COUNT=1 \
		GIT_CONFIG_KEY_0="url.file://$PWD.insteadOf" GIT_CONFIG_VALUE_0="https://$root" \
		go "$@" 2> >(grep -v '^go: downloading' >&2)
}

# siblings has, for each published directory, the other modules that it builds with.
declare -A siblings
for dir in $(scripts/published.sh); do
	siblings[$dir]=$(go list -C "$dir" -deps -test -f '{{with .Module}}{{if .Main}}{{.Path}}{{end}}{{end}}' ./... |
		awk -v self="$root${dir#.}" '$0 != self' | sort -u)
done

# pinned selects the files that an importer gets through a pin.
pinned=(. ':!*_test.go' ':!*/testdata/*' ':!*.md' ':!docs' ':!scripts' ':!Makefile' ':!go.work' ':!.*')
for module in $(go list -m | grep -vxFf <(printf '%s\n' "${siblings[@]}")); do
	pinned+=(":!.${module#"$root"}")
done

# is_ours reports whether this script made a commit, and nobody has added to it.
is_ours() {
	[[ $(git log -1 --format=%s "$1") == "$subject" ]] && git diff --quiet "$1~" "$1" -- ':!*go.mod' ':!*go.sum'
}

# The pins name the last change to those files, other than a move of the pins.
# So a second run changes nothing, which is how outside.sh tells that none is stale.
for commit in $(git rev-list HEAD -- "${pinned[@]}"); do
	is_ours "$commit" || break
done

for dir in "${!siblings[@]}"; do
	for sibling in ${siblings[$dir]}; do
		version=$(alone list -m -f '{{.Version}}' "$sibling@$commit")
		go mod edit -C "$dir" -require "$sibling@$version"
	done
	alone mod tidy -C "$dir"
done

if [[ -n $(git status --porcelain) ]]; then
	git add --all
	git commit --quiet -m "$subject" -m "An importer builds each sibling at its pinned commit, and those had changed."
	git --no-pager log -1 --oneline --name-only
fi
