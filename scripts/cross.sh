#!/usr/bin/env bash
# Usage: cross.sh 'OS/ARCH...' PACKAGE... Checks that the packages compile.
set -euo pipefail
cd "$(dirname "$0")/.."

for target in $1; do
	echo "build $target"
	# Nothing is run, so skip the optimiser.
	GOOS=${target%/*} GOARCH=${target#*/} go build -gcflags='all=-N -l -dwarf=false' "${@:2}"
done
