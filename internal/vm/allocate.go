package vm

func (v *value) isScratch() bool { return v.constant == nil && v.input == nil && !v.output }

// rows is how many of v's rows exist at once.
func (v *value) rows() int {
	if v.loop != nil && !v.whole {
		return 1
	}
	return v.length
}

// allocate places each scratch value, reusing memory so that a tile stays in cache.
func (p *Program) allocate() {
	readers := map[*value]int{}
	for _, l := range p.loops {
		for _, in := range l.instructions {
			for _, o := range in.operands {
				readers[o.value]++
			}
		}
	}
	placed, free := map[*value]bool{}, map[int][]int{} // free blocks, by size
	release := func(v *value) { free[v.rows()] = append(free[v.rows()], v.first) }
	for _, l := range p.loops {
		var afterLoop []*value // the next pass reads them again
		for _, in := range l.instructions {
			for _, o := range in.operands {
				v := o.value
				if !v.isScratch() {
					continue
				}
				if blocks := free[v.rows()]; !placed[v] {
					// A value that outlives a pass must not share with the loop's temporaries.
					if last := len(blocks) - 1; last >= 0 && (l.length == 1 || v.rows() > 1 || !v.whole) {
						v.first, free[v.rows()] = blocks[last], blocks[:last]
					} else {
						v.first, p.rows = p.rows, p.rows+v.rows()
					}
					placed[v] = true
				}
				if readers[v]--; readers[v] > 0 {
					continue
				}
				if l.length == 1 || !v.whole {
					release(v)
				} else {
					afterLoop = append(afterLoop, v)
				}
			}
		}
		for _, v := range afterLoop {
			release(v)
		}
	}
}
