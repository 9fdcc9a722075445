module github.com/atomicgen/atomicgen

go 1.25.0

require (
	github.com/klauspost/cpuid/v2 v2.2.8
	github.com/spf13/cobra v1.8.0
	golang.org/x/sys v0.30.0
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/pflag v1.0.5 // indirect
)
