module github.com/atomicgen/atomicgen/drift

go 1.26.0

require (
	github.com/beevik/ntp v1.4.3
	github.com/atomicgen/atomicgen v0.0.0-20270102113331-a8b01c701d8d
	golang.org/x/sys v0.49.0
)

require (
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	github.com/stretchr/testify v1.11.1 // indirect
	golang.org/x/net v0.62.0 // indirect
)
