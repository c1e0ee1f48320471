package stan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

// The side of ?: that is not taken is never evaluated, but it can make the result real, and so decide what "/" does.

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for _, name := range strings.Fields(names) {
		set[name] = true
	}
	return set
}

var (
	// These give integers if every argument holds integers.
	keepsIntegers = setOf(`abs min max sum prod add subtract multiply divide elt_multiply elt_divide minus plus modulus
		rep_array head tail segment reverse append_array to_array_1d cumulative_sum sort_asc sort_desc`)
	// These always do.
	givesIntegers = setOf(`size num_elements rows cols rank dims sort_indices_asc sort_indices_desc csr_extract_u csr_extract_v
		zeros_int_array ones_int_array one_hot_int_array linspaced_int_array
		logical_and logical_or logical_negation logical_eq logical_neq logical_lt logical_lte logical_gt logical_gte`)
)

// An outline is as much of a type as promotion needs.
type outline struct {
	real    bool
	members []outline
}

func outlines[T any](list []T, of func(T) outline) (o outline) {
	for _, x := range list {
		o.members = append(o.members, of(x))
	}
	return o
}

func (v value) outline() outline {
	if v.members != nil {
		return outlines(*v.members, value.outline)
	}
	return outline{real: !v.integer}
}

func outlineOfType(t *syntax.Type) outline {
	if t.Members != nil {
		return outlines(t.Members, outlineOfType)
	}
	return outline{real: t.Name != "int"}
}

// widened makes real what is real in o.
func (v value) widened(o outline) value {
	if v.members != nil && len(*v.members) == len(o.members) {
		return v.mapMembers(v.dims, func(i int, member value) value { return member.widened(o.members[i]) })
	}
	v.integer = v.integer && !o.real
	return v
}

// outline infers that of e, without evaluating it.
func (in *interpreter) outline(e *syntax.Expr) outline {
	in.spend(1)
	switch e.Kind {
	case syntax.Number:
		return outline{real: strings.ContainsAny(e.Text, ".eE")}
	case syntax.Name:
		return in.lookUp(e).outline()
	case syntax.Index:
		return in.outline(e.Args[0])
	case syntax.Member:
		members := in.outline(e.Args[0]).members
		if position, _ := strconv.Atoi(e.Text); 1 <= position && position <= len(members) {
			return members[position-1]
		}
		return outline{real: true}
	case syntax.Conditional:
		return in.commonOutline(e.Args[1:])
	case syntax.Call:
		return in.outlineOfCall(e)
	case syntax.List:
		if e.Text == "(" {
			return outlines(e.Args, in.outline)
		}
	}
	switch e.Text {
	case "!", "&&", "||", "<", "<=", ">", ">=", "==", "!=":
		return outline{}
	case "^", ".^", "[":
		return outline{real: true}
	}
	return in.commonOutline(e.Args)
}

func (in *interpreter) commonOutline(list []*syntax.Expr) (common outline) {
	for _, e := range list {
		common = common.joined(in.outline(e))
	}
	return common
}

func (o outline) joined(other outline) outline {
	for i := range min(len(o.members), len(other.members)) {
		other.members[i] = other.members[i].joined(o.members[i])
	}
	return outline{o.real || other.real, other.members}
}

func (in *interpreter) outlineOfCall(e *syntax.Expr) outline {
	if higherOrder[e.Text] != nil {
		return outline{real: true}
	}
	args := outlines(e.Args, in.outline).members
	var best *syntax.Function
	least := len(args) + 1
	for _, f := range in.functions[e.Text] {
		promoted := 0
		fits := slices.EqualFunc(f.Arguments, args, func(declared *syntax.Statement, given outline) bool {
			wanted := outlineOfType(declared.Type)
			if wanted.real && !given.real {
				promoted++
			}
			return wanted.real || !given.real
		})
		if fits && f.Result != nil && promoted < least {
			best, least = f, promoted
		}
	}
	stem, draws := strings.CutSuffix(e.Text, drawSuffix)
	switch f := builtin(e.Text, len(args)); {
	case best != nil:
		return outlineOfType(best.Result)
	case draws:
		return outline{real: !isDiscrete(stem)}
	case keepsIntegers[e.Text]:
		return outline{real: slices.ContainsFunc(args, func(o outline) bool { return o.real })}
	case e.Text == "csr_extract":
		return outline{members: []outline{{real: true}, {}, {}}}
	default:
		return outline{real: !givesIntegers[e.Text] && (f == nil || !f.Integer)}
	}
}
