// Package kubestore keeps the records of leased worker IDs in Kubernetes, with one Lease
// object for each record. In a pod it needs no configuration:
//
//	store, err := kubestore.InCluster()
//
// The pod's service account needs get, list, create and update on leases in the
// group coordination.k8s.io. Processes coordinate only if they keep their Leases
// in the same Kubernetes namespace of the same cluster.
//
// The package calls the REST API itself. It does not import client-go, so it forces no
// version of client-go on your program.
//
// # The Lease objects
//
// A Lease has this form, which will not change:
//
//	metadata:
//	  name: atomicgen-KEY-HASH
//	  labels:
//	    atomicgen/namespace-hash: HASH
//	  annotations:
//	    atomicgen/namespace: NAMESPACE
//	    atomicgen/value: VALUE
//
// NAMESPACE is the namespace of package worker, and not the Kubernetes one. HASH is the
// first 16 bytes of its SHA-256, in hex. A Lease has no owner and no duration, because a
// record must outlive the process that wrote it. The store loses records if you delete
// the Leases or their Kubernetes namespace, or restore the cluster from a backup.
//
// # Load
//
// The store opens no watch. Each renewal adds 0.9 KB to the revisions that the cluster's
// etcd keeps. Listing the records reads 1 KB for each worker ID ever used, in pages of 500.
//
// Renewals at 196 requests a second took 0.38 of a core in kube-apiserver 1.34, and 0.12
// in etcd 3.4. Those figures are from the servers' own CPU metrics over 15 s, on a 2-core
// AMD EPYC. A TTL above the default lets a lease survive a longer outage, such as an upgrade
// of the control plane. It does not lower the load, because a lease still renews every 3 s.
package kubestore
