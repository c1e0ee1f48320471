package model

import "sync/atomic"

// A Meter counts the points at which a density, or a chain's step, is evaluated. It is safe for concurrent use.
type Meter struct {
	// Stop is called whenever the count is past Limit, unless that is 0.
	Limit int64
	Stop  func()

	count atomic.Int64
}

// Count is the number of evaluations so far.
func (m *Meter) Count() int64 { return m.count.Load() }

// Exceeded reports whether the count is past the limit.
func (m *Meter) Exceeded() bool { return m.Limit > 0 && m.Count() > m.Limit }

// Metered returns the same model, with its evaluations counted on the meter.
func (m *Model) Metered(meter *Meter) *Model {
	other := *m
	other.meter = meter
	return &other
}

// Spend counts evaluations, for the packages of this module. Lanes that only pad a tile must not count, since threads change them.
func (m *Model) Spend(evaluations int) {
	if m.meter == nil {
		return
	}
	if m.meter.count.Add(int64(evaluations)); m.meter.Exceeded() {
		m.meter.Stop()
	}
}
