// Package inline gets a fast path compiled into its callers.
//
// A fast path with a call to its slow path is over the inliner's budget, yet a
// call to it costs as much as its CAS. A function literal is charged a flat fee,
// and is itself inlined where it is called once. So a function that only passes
// its body to one of these is inlined whole.
//
// The body must be a literal that captures nothing, and no argument may point to a
// local variable, which would then escape. A compiler that does not inline the body
// then loses only speed, and allocates nothing.
//
// The compiler will not inline a function into itself, so a body that is called
// from inside another must use a different one of these.
package inline

// Value returns body(receiver).
func Value[R, V any](receiver R, body func(R) V) V { return body(receiver) }

// InnerValue is [Value], for use inside it.
func InnerValue[R, V any](receiver R, body func(R) V) V { return body(receiver) }

// Call returns body(receiver).
func Call[R, V, W any](receiver R, body func(R) (V, W)) (V, W) { return body(receiver) }

// Call2 returns body(receiver, arg).
func Call2[R, A, V, W any](receiver R, arg A, body func(R, A) (V, W)) (V, W) {
	return body(receiver, arg)
}

// InnerCall2 is [Call2], for use inside it.
func InnerCall2[R, A, V, W any](receiver R, arg A, body func(R, A) (V, W)) (V, W) {
	return body(receiver, arg)
}

// TryCall2 is [Call2], for a body that also returns an error.
func TryCall2[R, A, V, W any](receiver R, arg A, body func(R, A) (V, W, error)) (V, W, error) {
	return body(receiver, arg)
}

// Triple is [Call], for a body with three results.
func Triple[R, U, V, W any](receiver R, body func(R) (U, V, W)) (U, V, W) { return body(receiver) }
