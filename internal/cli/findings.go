package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/stability"
)

// describeHealth answers first what most users ask: can a run be trusted?
func describeHealth(p *page, r stability.Result) {
	serious := 0
	for _, f := range r.Findings {
		if f.Serious {
			serious++
		}
	}
	health := "undecided: nothing serious was found, but not everything could be checked"
	switch {
	case serious > 0:
		health = fault.Count(serious, "serious finding") + ", below"
	case r.Serious == nil && p.own, r.Serious != nil && *r.Serious:
		return
	case r.Serious != nil && r.Proper != nil:
		health = "the target is proper, and there is no serious finding"
	case r.Serious != nil:
		health = "no serious finding"
	}
	p.row("Health", "%s", health)
}

// describeFindings gives each serious finding in full, and a remote one in a line.
func describeFindings(p *page, r stability.Result) {
	describeHealth(p, r)
	for i, f := range r.Findings {
		if !f.Serious {
			p.row(capitalised(gravity(r, f)), "%s: %s%s", f.Kind, f.Where, remoteDetail(f))
			continue
		}
		if i == 0 {
			p.blank()
		}
		p.row("Serious", "%s: %s", f.Kind, f.Where)
		p.row("  evidence", "%s", f.Evidence)
		describeApproach(p, "  the fit", f)
		p.row("  remedy", "%s", f.Remedy)
		p.blank()
	}
	if last := len(r.Findings) - 1; last >= 0 && gravity(r, r.Findings[last]) == "remote" {
		p.row("", "(remote: true of the far tails, and harmless in a run of ordinary length)")
	}
}

// gravity does not call a finding remote if the mass of its region could not be found.
func gravity(r stability.Result, f stability.Finding) string {
	switch {
	case f.Serious:
		return "serious"
	case r.Serious == nil && !f.Mass.Known() && f.Kind != stability.HeavyTail:
		return "unweighed"
	}
	return "remote"
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func remoteDetail(f stability.Finding) (detail string) {
	if len(f.Tails) > 0 {
		detail = fmt.Sprintf(", where moments end at the order %.3g", f.Tails[0].Exponent)
		if i := slices.IndexFunc(f.Tails, func(t stability.Tail) bool { return t.Transformed }); i > 0 && f.Tails[i].Exponent < 0.95*f.Tails[0].Exponent {
			detail += fmt.Sprintf(" (%.3g for %s)", f.Tails[i].Exponent, f.Tails[i].Name)
		}
	}
	if a := f.Fit; a != nil {
		if detail += fmt.Sprintf(" (the fit reached %s = %.4g", a.Parameter, a.Nearest); gather(a) {
			detail += fmt.Sprintf(", and %d of its %d divergences gather that way", a.DivergencesNear, a.Divergences)
		}
		detail += ")"
	}
	return detail
}

// gather reports whether the nearest tenth of the draws holds three times its share of the divergences.
func gather(a *stability.Approach) bool {
	return a.DivergencesNear >= 3 && 10*a.DivergencesNear >= 3*a.Divergences
}

// describeApproach says how near a run came to a finding.
func describeApproach(p *page, label string, f stability.Finding) {
	a := f.Fit
	if a == nil {
		return
	}
	extreme := map[string]string{"above": "largest", "below": "smallest"}[a.Side]
	text := fmt.Sprintf("the %s %s in its %d draws is %.4g", extreme, a.Parameter, a.Draws, a.Nearest)
	if a.Inside.Known() {
		text += fmt.Sprintf(", and %.0f of them lie there", a.Inside)
		if expected := f.Mass * maybe.Number(a.Draws); expected >= 10 && a.Inside < expected/2 {
			text += fmt.Sprintf(", where about %.0f should", expected)
		}
	}
	tenth := fmt.Sprintf("%d of %d are in the tenth of the draws with the %s %s", a.DivergencesNear, a.Divergences, extreme, a.Parameter)
	switch {
	case a.Divergences == 0:
		text += "; there was no divergence"
	case gather(a):
		text += "; the divergences gather that way: " + tenth
	default:
		text += "; of the divergences, " + tenth
	}
	p.row(label, "%s", text)
}
