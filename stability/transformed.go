package stability

import (
	"context"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/model"
)

// findTransformedTails adds the tails of transformed parameters to the heavy-tail finding. They never make it serious.
func (q *inquiry) findTransformedTails(context.Context) error {
	transformed := q.chain.Model.Transformed()
	if transformed.Names == nil || q.Result.Proper == nil {
		return nil
	}
	tails := q.Tails(transformed.Resolved)
	if len(tails) == 0 {
		return nil
	}
	var names []string
	for _, t := range tails {
		if t.Exponent < tails[0].Exponent*1.05 {
			names = append(names, transformed.Names[t.Index])
		}
	}
	evidence := fmt.Sprintf("of the transformed parameters, moments of the order %.3g and above do not exist for %s", tails[0].Exponent, model.ListNames(names))
	const remedy = "report quantiles of a transformed parameter that lacks a variance, and not its mean"
	i := slices.IndexFunc(q.Findings, func(f Finding) bool { return f.Kind == HeavyTail })
	if i >= 0 {
		if q.Findings[i].Evidence += "; " + evidence; !q.Findings[i].Serious && tails[0].Exponent < 2+exponentSlack {
			q.Findings[i].Remedy = remedy
		}
	} else {
		i = len(q.Findings)
		q.add(Finding{
			Kind: HeavyTail, Where: "in " + model.ListNames(names) + " (transformed)", Direction: tails[0].Ridge.Direction(), Evidence: evidence,
			Remedy: remedy,
		})
	}
	for _, t := range tails {
		q.Findings[i].Tails = append(q.Findings[i].Tails, Tail{Name: transformed.Names[t.Index], Exponent: t.Exponent, Transformed: true})
	}
	return nil
}
