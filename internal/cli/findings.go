package cli

import "github.com/fluidlim/fluidlim/stability"

// describeFindings gives each serious finding in full, and a remote one in a line.
func describeFindings(p *page, r stability.Result) {
	if r.Serious != nil && !*r.Serious {
		health := "no serious finding"
		if r.Proper != nil {
			health = "the target is proper, and there is " + health
		}
		p.row("Health", "%s", health)
	}
	for _, f := range r.Findings {
		if !f.Serious {
			p.row("Remote", "%s: %s", f.Kind, f.Where)
			continue
		}
		p.blank()
		p.row("Serious", "%s: %s", f.Kind, f.Where)
		p.row("  evidence", "%s", f.Evidence)
		p.row("  remedy", "%s", f.Remedy)
		p.blank()
	}
}
