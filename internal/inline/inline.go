// Package inline gets a fast path compiled into its callers. The root package,
// which imports no other of this module, has its own copy and the explanation.
package inline

// Call returns body(receiver). body must be a literal that captures nothing.
func Call[R, V any](receiver R, body func(R) (V, error)) (V, error) { return body(receiver) }
