module github.com/atomicgen/atomicgen/store/mysqlstore

go 1.26.0

require (
	github.com/go-sql-driver/mysql v1.10.2
	github.com/atomicgen/atomicgen v0.0.0-20270102113331-a8b01c701d8d
)

require (
	filippo.io/edwards25519 v1.2.0 // indirect
	github.com/klauspost/cpuid/v2 v2.2.8 // indirect
	golang.org/x/sys v0.49.0 // indirect
)
