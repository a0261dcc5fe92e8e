package file

import "strings"

// indenter turns the indentation that a model sent into the file's.
type indenter struct {
	tabWidth int
	shift    int // columns by which the file is deeper
	tabs     bool
	// known maps the indentations of old_string to those of the lines they matched.
	known map[string]string
	// first is the indentation of the first line, if the model left only that one out.
	first string
}

// fitIndent finds the tab width and shift under which old lines up with the
// lines found in src. It returns nil if there is none: they nest differently.
func fitIndent(src string, found, old []string) *indenter {
	best := fitLines(found, old)
	if best == nil && indentOf(old[0]) == "" {
		if best = fitLines(found[1:], old[1:]); best != nil {
			best.first = indentOf(found[0])
		}
	}
	if best == nil {
		return nil
	}
	sample := "\n" + strings.Join(found, "")
	if !strings.Contains(sample, "\n\t") && !strings.Contains(sample, "\n  ") {
		sample = src
	}
	best.tabs = strings.Count(sample, "\n\t") > 0 && strings.Count(sample, "\n\t") >= strings.Count(sample, "\n  ")
	return best
}

func fitLines(found, old []string) (best *indenter) {
	for _, width := range []int{4, 2, 8, 3} {
		in, fits := &indenter{tabWidth: width, known: map[string]string{}}, true
		for i := range old {
			if strings.TrimSpace(old[i]) == "" {
				continue
			}
			shift := in.columns(found[i]) - in.columns(old[i])
			fits = fits && (len(in.known) == 0 || shift == in.shift)
			in.shift, in.known[indentOf(old[i])] = shift, indentOf(found[i])
		}
		if fits && (best == nil || best.shift != 0 && in.shift == 0) {
			best = in
		}
	}
	return best
}

func (in *indenter) columns(line string) int {
	indent := indentOf(line)
	return len(indent) + strings.Count(indent, "\t")*(in.tabWidth-1)
}

// apply returns lines[from:to], indented as the file is. A nil indenter changes nothing.
func (in *indenter) apply(lines []string, from, to int) []string {
	if in == nil {
		return lines[from:to]
	}
	var out []string
	for i, line := range lines[from:to] {
		typed := indentOf(line)
		indent, known := in.known[typed]
		columns := max(in.columns(line)+in.shift, 0)
		switch {
		case strings.TrimSpace(line) == "":
			indent = ""
		case from+i == 0 && in.first != "" && typed == "":
			indent = in.first
		case known:
		case in.tabs:
			indent = strings.Repeat("\t", columns/in.tabWidth) + strings.Repeat(" ", columns%in.tabWidth)
		default:
			indent = strings.Repeat(" ", columns)
		}
		out = append(out, indent+line[len(typed):])
	}
	return out
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
