//go:build !amd64 || noasm

package kernel

func (t *Table) scanVector(_ []byte, at int) int { return at }
