package sampler

// Unkick replaces v by L⁻¹v, the noise that gives that kick.
func (s Scale) Unkick(v []float64) {
	for k, entry := range s.entries { // row by row, each ending at the diagonal
		if row, column := s.rows[k], s.columns[k]; row == column {
			v[row] /= entry
		} else {
			v[row] -= float64(entry * v[column])
		}
	}
}
