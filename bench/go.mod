module github.com/atomicgen/atomicgen/bench

go 1.26.0

require (
	github.com/bwmarrin/snowflake v0.3.0
	github.com/atomicgen/atomicgen v0.0.0
)

require (
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	golang.org/x/sys v0.30.0 // indirect
)

replace github.com/atomicgen/atomicgen => ../
