package kubestore

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"
)

const (
	apiVersion          = "coordination.k8s.io/v1"
	namePrefix          = "atomicgen-"
	hashLabel           = "atomicgen/namespace-hash"
	namespaceAnnotation = "atomicgen/namespace" // for people
	valueAnnotation     = "atomicgen/value"
)

// An object is a Lease, or a page of a list of them.
type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Items      []object `json:"items,omitempty"`
}

type metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// An update succeeds only if both of these still hold. Without the UID, it
	// would create a deleted Lease again.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	UID             string `json:"uid,omitempty"`
	// An update that dropped the finalizers would complete a pending deletion,
	// and still report success.
	Finalizers []string `json:"finalizers,omitempty"`
	// Continue leads to a list's next page.
	Continue string `json:"continue,omitempty"`
}

func newLease(name string) *object {
	return &object{APIVersion: apiVersion, Kind: "Lease", Metadata: metadata{Name: name}}
}

// value is nil only for a missing Lease. One that has lost its annotation is
// empty, so that it reads as damaged and not as free.
func (o *object) value() []byte {
	if o == nil {
		return nil
	}
	return append([]byte{}, o.Metadata.Annotations[valueAnnotation]...)
}

// with returns a copy that holds value, and keeps the labels and annotations
// that others have added.
func (o *object) with(namespace string, value []byte) *object {
	lease := *o
	lease.Metadata.Labels = merge(o.Metadata.Labels, map[string]string{hashLabel: hash(namespace)})
	lease.Metadata.Annotations = merge(o.Metadata.Annotations, map[string]string{namespaceAnnotation: namespace, valueAnnotation: string(value)})
	return &lease
}

func merge(theirs, ours map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, theirs)
	maps.Copy(merged, ours)
	return merged
}

// hash stands for a namespace, which may be any text, in a name or a label.
func hash(namespace string) string {
	sum := sha256.Sum256([]byte(namespace))
	return hex.EncodeToString(sum[:16])
}

// leaseName puts the hash last, because a key may end in '-' and a name may not.
func leaseName(namespace, key string) string { return namePrefix + key + "-" + hash(namespace) }

func keyOf(namespace, name string) (key string, ok bool) {
	key = strings.TrimSuffix(strings.TrimPrefix(name, namePrefix), "-"+hash(namespace))
	return key, name == leaseName(namespace, key)
}
