// Package clients holds the source that serves a log density from another language, to model.Exec.
package clients

import _ "embed"

// Python is the module fluidlim.py, for functions and PyMC models.
//
//go:embed fluidlim.py
var Python string

// R is the script fluidlim.R.
//
//go:embed fluidlim.R
var R string
