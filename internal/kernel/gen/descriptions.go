package main

import (
	"fmt"
	"strings"
)

// descriptions writes each kernel's primitives as tables, so that no polynomial is fitted at run time.
func descriptions(kernels []kernel, targets ...isa) string {
	var out strings.Builder
	out.WriteString(header + "package kernel\n\nimport \"github.com/fluidlim/fluidlim/internal/kernel/lane\"\n\n")
	for _, target := range targets {
		fmt.Fprintf(&out, "var %sDescriptions = [opCount]lane.Kernel{\n", target.name)
		for _, k := range kernels {
			fmt.Fprintf(&out, "%s: {\nBody: %s,\n", k.name, target.stores(k.body))
			if k.guard != nil {
				guard := &block{avx512: target == avx512}
				fmt.Fprintf(&out, "Guard: %s,\nShortcut: %s,\n", table(guard, k.guard(guard)), target.stores(k.shortcut))
			}
			out.WriteString("},\n")
		}
		out.WriteString("}\n\n")
	}
	return out.String()
}

func (target isa) stores(write func(*block)) string {
	b := &block{avx512: target == avx512}
	write(b)
	return table(b)
}

// table spells the instructions that the stores and the given results depend on.
func table(b *block, results ...value) string {
	var lines []string
	lastUse, positions := b.lastUses(results...), make([]int32, len(b.code))
	for v, in := range b.code {
		if lastUse[v] < 0 {
			continue
		}
		var args [3]int32
		for i, arg := range in.args {
			args[i] = positions[arg]
		}
		lines = append(lines, fmt.Sprintf("{Op: %d, Args: %#v, Immediate: %#x},\n", in.op, args, in.immediate))
		positions[v] = int32(len(lines))
	}
	return "[]lane.Instruction{\n" + strings.Join(lines, "") + "}"
}
