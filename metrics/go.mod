module github.com/atomicgen/atomicgen/metrics

go 1.26.0

require (
	github.com/prometheus/client_golang v1.19.0
	github.com/atomicgen/atomicgen v0.0.0-20270102113331-a8b01c701d8d
	github.com/atomicgen/atomicgen/drift v0.0.0-20270102113331-a8b01c701d8d
)

require (
	github.com/beevik/ntp v1.4.3 // indirect
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	github.com/prometheus/client_model v0.5.0 // indirect
	github.com/prometheus/common v0.48.0 // indirect
	github.com/prometheus/procfs v0.12.0 // indirect
	golang.org/x/net v0.62.0 // indirect
	golang.org/x/sys v0.49.0 // indirect
	google.golang.org/protobuf v1.36.11 // indirect
)
