package scheme

import (
	"iter"
	"math"
	"slices"
	"sort"
	"strings"
)

func addPairs(l library) {
	l.add("pair?", 1, 1, is[*pair])
	l.add("null?", 1, 1, is[Null])
	l.add("list?", 1, 1, func(in *Interp, a []Value) Value {
		n, end := measure(a[0])
		in.step(n)
		return end == Null{}
	})
	l.add("cons", 2, 2, func(in *Interp, a []Value) Value { return in.prepend(a[:1], a[1]) })
	for path := range strings.FieldsSeq("a d aa ad da dd aaa aad ada add daa dad dda ddd addd dddd") {
		l.add("c"+path+"r", 1, 1, func(in *Interp, a []Value) Value {
			v := a[0]
			for i := len(path) - 1; i >= 0; i-- {
				if p := in.pair(v); path[i] == 'a' {
					v = p.car
				} else {
					v = p.cdr
				}
			}
			return v
		})
	}
	for i, name := range []string{"first", "second", "third"} {
		l.add(name, 1, 1, func(in *Interp, a []Value) Value { return in.listRef(a[0], i) })
	}
	l.add("list-ref", 2, 2, func(in *Interp, a []Value) Value { return in.listRef(a[0], in.count(a[1])) })
	l.add("list-tail drop", 2, 2, func(in *Interp, a []Value) Value { return in.drop(a[0], in.count(a[1])) })
}

func (in *Interp) drop(list Value, n int) Value {
	rest := list
	for range n {
		p, ok := rest.(*pair)
		if !ok {
			in.wrong(list, "a longer list")
		}
		in.step(1)
		rest = p.cdr
	}
	return rest
}

func (in *Interp) listRef(list Value, i int) Value {
	p, ok := in.drop(list, i).(*pair)
	if !ok {
		in.wrong(list, "a longer list")
	}
	return p.car
}

func addLists(l library) {
	l.add("list", 0, Variadic, (*Interp).list)
	l.add("length", 1, 1, func(in *Interp, a []Value) Value { return int64(len(in.items(a[0]))) })
	l.add("list-copy", 1, 1, func(in *Interp, a []Value) Value { return in.list(in.items(a[0])) })
	l.add("append", 0, Variadic, func(in *Interp, a []Value) Value {
		if n := len(a); n > 0 && is[*vector](in, a[n-1:]) == true { // join [x y] as a list, not as a dotted tail
			a = append(a[:n:n], Null{})
		}
		return in.append(a)
	})
	l.add("reverse", 1, 1, func(in *Interp, a []Value) Value {
		items := slices.Clone(in.items(a[0]))
		slices.Reverse(items)
		return in.list(items)
	})
	l.add("last", 1, 1, func(in *Interp, a []Value) Value { return in.listRef(a[0], max(0, len(in.items(a[0]))-1)) })
	l.add("take list-head", 2, 2, func(in *Interp, a []Value) Value {
		items := in.items(a[0])
		return in.list(items[:in.index(a[1], len(items)+1, len(items))])
	})
	l.add("make-list", 1, 2, func(in *Interp, a []Value) Value { return in.list(in.repeat(a)) })
	l.add("iota", 1, 3, func(in *Interp, a []Value) Value {
		start, stride := optional(a, 1, int64(0)), optional(a, 2, int64(1))
		return in.list(in.generate(in.count(a[0]), func(i int) Value { return in.add(start, in.multiply(int64(i), stride)) }))
	})
	l.add("delete-duplicates", 1, 1, func(in *Interp, a []Value) Value {
		var kept []Value
		for _, v := range in.items(a[0]) {
			if !slices.ContainsFunc(kept, func(k Value) bool { return in.equal(k, v) }) {
				kept = append(kept, v)
			}
		}
		return in.list(kept)
	})
	l.add("sort list-sort", 2, 3, (*Interp).sort)
}

func (in *Interp) repeat(a []Value) []Value {
	return in.generate(in.count(a[0]), func(int) Value { return optional(a, 1, false) })
}

func (in *Interp) append(lists []Value) Value {
	if len(lists) == 0 {
		return Null{}
	}
	joined := lists[len(lists)-1]
	for _, list := range slices.Backward(lists[:len(lists)-1]) {
		joined = in.prepend(in.items(list), joined)
	}
	return joined
}

// sort is stable. Schemes disagree on whether the list or the procedure comes
// first, so it takes either order, and then an optional key procedure.
func (in *Interp) sort(a []Value) Value {
	seq, less := a[0], a[1]
	if isProcedure(seq) {
		seq, less = less, seq
	}
	items := in.items(seq)
	keys := in.generate(len(items), func(i int) Value {
		if len(a) == 3 {
			return in.apply(a[2], items[i])
		}
		return items[i]
	})
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	sort.SliceStable(order, func(i, j int) bool { return truthy(in.apply(less, keys[order[i]], keys[order[j]])) })
	sorted := in.generate(len(items), func(i int) Value { return items[order[i]] })
	if _, ok := seq.(*vector); ok {
		return &vector{sorted}
	}
	return in.list(sorted)
}

func addSearches(l library) {
	l.add("member", 2, 3, member((*Interp).equal, false))
	l.add("memq memv", 2, 2, member((*Interp).eqv, false))
	l.add("assoc", 2, 3, member((*Interp).equal, true))
	l.add("assq assv", 2, 2, member((*Interp).eqv, true))
	l.add("filter", 2, 2, func(in *Interp, a []Value) Value { return in.keep(a[0], a[1], true) })
	l.add("remove", 2, 2, func(in *Interp, a []Value) Value { return in.keep(a[0], a[1], false) })
	l.add("find", 2, 2, func(in *Interp, a []Value) Value {
		for _, v := range in.items(a[1]) {
			if truthy(in.apply(a[0], v)) {
				return v
			}
		}
		return false
	})
	l.add("list-index", 2, Variadic, func(in *Interp, a []Value) Value {
		for i, v := range in.results(a[0], a[1:]) {
			if truthy(v) {
				return int64(i)
			}
		}
		return false
	})
	l.add("any", 2, Variadic, func(in *Interp, a []Value) Value { return in.until(a, true) })
	l.add("every", 2, Variadic, func(in *Interp, a []Value) Value { return in.until(a, false) })
}

// member searches a list's items or, if keyed, their cars.
func member(same func(in *Interp, a, b Value) bool, keyed bool) primitive {
	return func(in *Interp, a []Value) Value {
		for rest := a[1]; rest != (Null{}); {
			p := as[*pair](in, rest, "a list")
			found := p
			if keyed {
				found = in.pair(p.car)
			}
			if len(a) == 3 && truthy(in.apply(a[2], a[0], found.car)) || len(a) == 2 && same(in, a[0], found.car) {
				return found
			}
			rest = p.cdr
		}
		return false
	}
}

func (in *Interp) keep(test, list Value, want bool) Value {
	var kept []Value
	for _, v := range in.items(list) {
		if truthy(in.apply(test, v)) == want {
			kept = append(kept, v)
		}
	}
	return in.list(kept)
}

// until returns the first result whose truth is stop, or else the last result.
func (in *Interp) until(a []Value, stop bool) Value {
	var v Value = !stop
	for _, v = range in.results(a[0], a[1:]) {
		if truthy(v) == stop {
			break
		}
	}
	return v
}

// columns returns the items of each list, and the length of the shortest.
func (in *Interp) columns(lists []Value) (columns [][]Value, n int) {
	n = math.MaxInt
	for _, list := range lists {
		items := in.items(list)
		columns, n = append(columns, items), min(n, len(items))
	}
	return columns, n
}

// row appends the ith item of each column to args.
func row(args []Value, columns [][]Value, i int) []Value {
	for _, column := range columns {
		args = append(args, column[i])
	}
	return args
}

// results applies fn across lists, as far as the shortest goes.
func (in *Interp) results(fn Value, lists []Value) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		columns, n := in.columns(lists)
		var args []Value
		for i := range n {
			args = row(args[:0], columns, i)
			if !yield(i, in.apply(fn, args...)) {
				return
			}
		}
	}
}

// mapped collects the results of a[0] across the lists a[1:].
func (in *Interp) mapped(a []Value) (out []Value) {
	for _, v := range in.results(a[0], a[1:]) {
		out = append(out, v)
	}
	return out
}

func addFolds(l library) {
	truths := func(in *Interp, a []Value) []Value {
		return slices.DeleteFunc(in.mapped(a), func(v Value) bool { return !truthy(v) })
	}
	l.add("map", 2, Variadic, func(in *Interp, a []Value) Value { return in.list(in.mapped(a)) })
	l.add("append-map", 2, Variadic, func(in *Interp, a []Value) Value { return in.append(append(in.mapped(a), Null{})) })
	l.add("filter-map", 2, Variadic, func(in *Interp, a []Value) Value { return in.list(truths(in, a)) })
	l.add("count", 2, Variadic, func(in *Interp, a []Value) Value { return int64(len(truths(in, a))) })
	l.add("for-each", 2, Variadic, func(in *Interp, a []Value) Value {
		in.mapped(a)
		return Unspecified{}
	})
	l.add("fold", 3, Variadic, func(in *Interp, a []Value) Value {
		acc := a[1]
		columns, n := in.columns(a[2:])
		for i := range n {
			acc = in.apply(a[0], append(row(nil, columns, i), acc)...)
		}
		return acc
	})
	l.add("fold-left", 3, Variadic, func(in *Interp, a []Value) Value {
		acc := a[1]
		columns, n := in.columns(a[2:])
		for i := range n {
			acc = in.apply(a[0], row([]Value{acc}, columns, i)...)
		}
		return acc
	})
	l.add("fold-right", 3, Variadic, func(in *Interp, a []Value) Value {
		acc := a[1]
		columns, n := in.columns(a[2:])
		for i := n - 1; i >= 0; i-- {
			acc = in.apply(a[0], append(row(nil, columns, i), acc)...)
		}
		return acc
	})
	l.add("reduce", 3, 3, func(in *Interp, a []Value) Value {
		items := in.items(a[2])
		acc := optional(items, 0, a[1])
		for i := 1; i < len(items); i++ {
			acc = in.apply(a[0], items[i], acc)
		}
		return acc
	})
}
