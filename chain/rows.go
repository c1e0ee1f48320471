package chain

import "math"

// column returns one lane of each row.
func column(rows []float64, lanes, lane int) []float64 {
	values := make([]float64, len(rows)/lanes)
	readColumn(rows, lanes, lane, values)
	return values
}

func readColumn(rows []float64, lanes, lane int, values []float64) {
	for i := range values {
		values[i] = rows[i*lanes+lane]
	}
}

func setColumn(rows []float64, lanes, lane int, values []float64) {
	for i, x := range values {
		rows[i*lanes+lane] = x
	}
}

// copyLane copies one lane of each row.
func copyLane(to, from []float64, lanes, lane int) {
	for i := lane; i < len(from); i += lanes {
		to[i] = from[i]
	}
}

func allFinite(rows []float64, lanes, lane int) bool {
	for i := lane; i < len(rows); i += lanes {
		if !(math.Abs(rows[i]) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}
