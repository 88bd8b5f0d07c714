//go:build !amd64 || noasm

package kernel

func putVector(dst []byte, values []float64) (written, done int) { return putPlain(dst, values) }
