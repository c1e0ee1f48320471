//go:build !amd64

package native

func enter(uintptr, *float64, int, int) {
	panic("native: no kernel set is described for this processor")
}
