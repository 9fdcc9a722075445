# Where `make setup` puts servers, emulators and the linter. It is outside the
# home directory because PostgreSQL drops root's rights and must still read it.
export TOOLS ?= /var/tmp/atomicgen-tools-$(shell id -u)
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: test setup lint fuzz

test: setup lint
	scripts/test.sh

setup:
	scripts/setup.sh

lint: setup
	scripts/lint.sh

FUZZTIME ?= 10m
fuzz:
	scripts/fuzz.sh $(FUZZTIME)
