package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNeedles is where a pass for each needle gets slower than one of the automaton.
const maxNeedles = 8

// needle is a literal that can be sought much faster than a pattern.
type needle struct {
	text []byte
	fold bool // ASCII letters match in either case
	// rare and other are the offsets of the two bytes of text least likely to occur.
	rare, other int
}

// required returns needles of which every match of re holds one, or nil.
func required(re *syntax.Regexp) []needle {
	var needles []needle
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if found := required(sub); worth(found) > worth(needles) {
				needles = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := required(sub)
			if found == nil {
				return nil
			}
			needles = append(needles, found...)
		}
		slices.SortFunc(needles, func(a, b needle) int { return bytes.Compare(a.text, b.text) })
		needles = slices.CompactFunc(needles, func(a, b needle) bool { return a.fold == b.fold && bytes.Equal(a.text, b.text) })
		if len(needles) > maxNeedles {
			return nil
		}
	}
	return needles
}

// worth rates needles by the shortest, and then by how few they are.
func worth(needles []needle) int {
	if needles == nil {
		return 0
	}
	shortest := slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) })
	return min(len(shortest.text), 6)*(maxNeedles+1) - len(needles)
}

// literal makes needles of the longest run of runes that can be compared as bytes.
func literal(runes []rune, fold bool) []needle {
	var longest string
	for run := range strings.FieldsFuncSeq(string(runes), func(r rune) bool {
		return r == utf8.RuneError || fold && r >= utf8.RuneSelf && (unicode.SimpleFold(r) != r || unicode.ToLower(r) != r)
	}) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	if longest == "" {
		return nil
	}
	if !fold {
		return []needle{newNeedle(longest, false)}
	}
	longest = strings.ToLower(longest)
	needles := []needle{newNeedle(longest, true)}
	// Two ASCII letters have a third case: the Kelvin sign and the long s.
	if strings.Contains(longest, "k") {
		needles = append(needles, newNeedle("\u212a", false))
	}
	if strings.Contains(longest, "s") {
		needles = append(needles, newNeedle("\u017f", false))
	}
	return needles
}

// common lists bytes from the most frequent in source code on. The rest are rare.
const common = " e\tt0rnaiso,c/lxupdf)(m.1g\"h_b=2:vy{}"

func rarity(c byte) int {
	if i := strings.IndexByte(common, c); i >= 0 {
		return i
	}
	return len(common)
}

func newNeedle(text string, fold bool) needle {
	offsets := make([]int, len(text))
	for i := range offsets {
		offsets[i] = i
	}
	slices.SortStableFunc(offsets, func(a, b int) int { return rarity(text[b]) - rarity(text[a]) })
	return needle{[]byte(text), fold, offsets[0], offsets[min(1, len(text)-1)]}
}

// index returns the offset of the needle in data, or len(data).
func (n *needle) index(data []byte) int {
	last := len(data) - len(n.text)
	for at := 0; at <= last; at++ {
		if at += n.skip(data[at:], last-at); at <= last && n.starts(data[at:]) {
			return at
		}
	}
	return len(data)
}

func (n *needle) starts(data []byte) bool {
	if n.fold {
		return bytes.EqualFold(data[:len(n.text)], n.text)
	}
	return bytes.HasPrefix(data, n.text)
}

// skip returns how many of the offsets from 0 to last can be ruled out unseen.
func (n *needle) skip(data []byte, last int) int {
	if c := n.text[n.rare]; rarity(c) == len(common) && (!n.fold || c < 'a' || c > 'z') {
		if i := bytes.IndexByte(data[n.rare:], c); i >= 0 {
			return i
		}
		return last + 1
	}
	// Try eight offsets at once, on two bytes. Setting bit 5 lets either case through.
	const ones, lower, highs = 0x0101010101010101, 0x2020202020202020, 0x8080808080808080
	wantA, wantB := uint64(n.text[n.rare])*ones|lower, uint64(n.text[n.other])*ones|lower
	a, b := data[n.rare:][:last+1], data[n.other:][:last+1]
	at := 0
	for ; at+8 <= len(a); at += 8 {
		differ := ((binary.LittleEndian.Uint64(a[at:at+8]) | lower) ^ wantA) | ((binary.LittleEndian.Uint64(b[at:at+8]) | lower) ^ wantB)
		if zeros := (differ - ones) &^ differ & highs; zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	return at
}
