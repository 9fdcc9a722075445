// Package inline gets a fast path compiled into its callers.
package inline

// Call returns body(receiver), and gets body compiled into the callers of the
// function that uses it. body must be a literal that captures nothing.
//
// A fast path with a call to its slow path is over the inliner's budget, yet a
// call to it costs as much as its CAS. A function literal is charged a flat fee,
// and is itself inlined where it is called once. A compiler that does otherwise
// loses only the speed.
func Call[R, V any](receiver R, body func(R) (V, error)) (V, error) { return body(receiver) }

// CallOuter is [Call] for a body that calls another user of Call. It is a second
// copy because the compiler will not inline a function into itself.
func CallOuter[R, V any](receiver R, body func(R) (V, error)) (V, error) { return body(receiver) }
