package specimen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/model"
)

// place pads a draft, and writes it in the coordinates x = s + B⁻¹u. The step is step·B⁻¹ times the noise, up to a rotation of that.
func (d *draft) place(s *Specimen) {
	dim := d.dim + d.padding
	turned := dim > 1 && (d.turning == mustTurn || d.turning == mayTurn && d.IntN(3) > 0)
	b := d.basis(dim, turned)
	var inverse, covariance mat.Dense
	if err := inverse.Inverse(b); err != nil {
		panic(err) // its columns are nearly orthogonal
	}
	covariance.Mul(&inverse, inverse.T())

	s.Sampler = d.sampler
	shift, rows := make([]float64, dim), make([]string, dim)
	for i := range dim {
		size := math.Sqrt(covariance.At(i, i))
		shift[i], rows[i] = short(2*size*d.NormFloat64()), literal(b.RawRowView(i))
		if turned {
			s.Sampler.Scale, s.Sampler.Covariance = []float64{d.step}, append(s.Sampler.Covariance, covariance.RawRowView(i))
		} else {
			s.Sampler.Scale = append(s.Sampler.Scale, d.step*size)
		}
	}

	// coordinate writes a sparse row as a user would, and a dense one as a product.
	coordinate := func(i int) string {
		if turned {
			return fmt.Sprintf("(B[%d]*(x - s'))", i+1)
		}
		j := 0
		for b.At(i, j) == 0 {
			j++
		}
		return fmt.Sprintf("(%g*(x[%d] - %g))", b.At(i, j), j+1, shift[j])
	}
	s.Formula = model.Formula{LogPDF: d.logPDF, Dim: dim}
	for i := range d.dim {
		s.Formula.LogPDF = strings.ReplaceAll(s.Formula.LogPDF, coordinates[i], coordinate(i))
	}
	if turned {
		s.Formula.Set = map[string]string{"B": "[" + strings.Join(rows, ", ") + "]", "s": literal(shift)}
	}
	if turned && d.padding > 0 {
		s.Formula.LogPDF += fmt.Sprintf(" - dot_self(B[%d:]*(x - s'))/2", d.dim+1)
	}
	for i := d.dim; i < dim && !turned; i++ {
		s.Formula.LogPDF += " - " + coordinate(i) + "^2/2"
	}
	s.description = fmt.Sprintf("%s: %s, padded by %d, turned %t, under %s at %.3g", s.Family, d.logPDF, d.padding, turned, strings.TrimSpace(d.sampler.Name+" "+d.sampler.Proposal), d.step)
}

// basis is a rotation, or else a permutation with signs. Its columns then get sizes that differ up to tenfold, about one from 0.1 to 10.
func (d *draft) basis(dim int, turned bool) *mat.Dense {
	b := mat.NewDense(dim, dim, nil)
	for i, j := range d.Perm(dim) {
		b.Set(i, j, pick(d, -1.0, 1))
	}
	if turned {
		var qr mat.QR
		b.Apply(func(int, int, float64) float64 { return d.NormFloat64() }, b)
		qr.Factorize(b)
		qr.QTo(b)
	}
	size := d.around(0.1, 10)
	for j := range dim {
		factor := size * d.around(0.316, 3.16)
		for i := range dim {
			if x := b.At(i, j); x != 0 {
				b.Set(i, j, short(factor*x))
			}
		}
	}
	return b
}

func literal(row []float64) string {
	texts := make([]string, len(row))
	for i, x := range row {
		texts[i] = strconv.FormatFloat(x, 'g', -1, 64)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
