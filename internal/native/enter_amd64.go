package native

// enter runs the function at entry for the repeats from one number up to another.
//
//go:noescape
func enter(entry uintptr, frame *float64, from, to int)
