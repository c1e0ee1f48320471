package fluidlim_test

import (
	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(name string) fluidlim.Problem {
	return fluidlim.Problem{Model: must(catalog.Model(name, nil))}
}
