package file

import (
	"slices"
	"strings"
)

const (
	maxRegionLines = 40
	minLikeness    = 0.5
)

// closest returns the numbered lines of src that are most like old, or "".
func closest(src, old string) string {
	lines, want := splitLines(src), splitLines(old)
	want = want[:min(len(want), maxRegionLines)]
	start, ok := align(lines, want)
	if !ok {
		if start, ok = resemble(lines, want); !ok {
			return ""
		}
	}
	var region []string
	for i := max(start-1, 0); i < min(start+len(want)+1, len(lines)); i++ {
		line, _ := cutEnding(lines[i])
		region = append(region, numbered(i+1, line, len(line)))
	}
	return strings.Join(region, "\n")
}

// align returns the start at which the most text of want recurs line for line.
func align(lines, want []string) (start int, ok bool) {
	places := map[string][]int{}
	for j, line := range want {
		// A lone brace or a blank line says nothing of where.
		if key := words(line); len(key) > 3 {
			places[key] = append(places[key], j)
		}
	}
	votes, most := map[int]int{}, 0
	for i, line := range lines {
		key := words(line)
		for _, j := range places[key] {
			if votes[i-j] += len(key); votes[i-j] > most {
				start, most = i-j, votes[i-j]
			}
		}
	}
	return start, most > 0
}

// resemble returns the start at which the longest line of want falls on the
// line that shares the greatest part of its letter pairs.
func resemble(lines, want []string) (start int, ok bool) {
	longest := slices.MaxFunc(want, func(a, b string) int { return len(words(a)) - len(words(b)) })
	key := words(longest)
	pairs := make([]bool, 1<<16)
	for i := 1; i < len(key); i++ {
		pairs[int(key[i-1])<<8|int(key[i])] = true
	}
	best := minLikeness
	for n, line := range lines {
		line, shared := words(line), 0
		for i := 1; i < len(line); i++ {
			if pairs[int(line[i-1])<<8|int(line[i])] {
				shared++
			}
		}
		if likeness := 2 * float64(min(shared, len(key))) / float64(len(line)+len(key)+1); likeness > best {
			start, best = n, likeness
		}
	}
	return start - slices.Index(want, longest), best > minLikeness
}
