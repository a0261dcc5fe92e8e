package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extast "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"

	"github.com/reins/reins/internal/frontend/tui/style"
)

// inlineParser reads any line as a paragraph, and leaves HTML as the text it is.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithExtensions(extension.NewStrikethroughParser()),
	)
})

// inline styles one line of text, keeping the spaces at its ends.
func inline(source string, base style.Style) style.Line {
	if !strings.ContainsAny(source, "`*_~[<&\\") {
		return style.Line{}.Add(base, source)
	}
	body := strings.Trim(source, " ")
	before, after, _ := strings.Cut(source, body)
	w := inlineWriter{source: []byte(body)}
	w.add(base, before)
	w.children(inlineParser().Parse(w.source), base)
	w.add(base, after)
	return w.line
}

type inlineWriter struct {
	source []byte
	line   style.Line
}

// add cleans text once more, because a reference such as &#27; decodes to a control.
func (w *inlineWriter) add(s style.Style, text string) {
	w.line = w.line.Add(s, strings.ReplaceAll(style.Clean(text), "\n", " "))
}

func (w *inlineWriter) children(parent ast.Node, s style.Style) {
	for node := range parent.Children() {
		switch n := node.(type) {
		case *ast.Text:
			w.add(s, n.Value.Value(w.source))
		case *ast.CodeSpan:
			w.add(s.With(style.Cyan), n.Value.Value(w.source))
		case *ast.AutoLink:
			w.add(s|style.Underline, n.Label.Value(w.source))
		case *ast.Link:
			w.link(n, n.Destination.Value(w.source), s)
		case *ast.Image:
			w.link(n, n.Destination.Value(w.source), s)
		case *ast.Emphasis:
			w.children(n, s|style.Italic)
		case *ast.Strong:
			w.children(n, s|style.Bold)
		case *extast.Strikethrough:
			w.children(n, s|style.Strike)
		default:
			w.children(n, s)
		}
	}
}

// link shows the address after the label, so that a label cannot hide where it leads.
func (w *inlineWriter) link(label ast.Node, address string, s style.Style) {
	w.children(label, s|style.Underline)
	if !strings.HasSuffix(w.line.Text(), address) {
		w.add(s|style.Faint, " ("+address+")")
	}
}
