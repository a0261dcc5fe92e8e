package config

import "github.com/tailscale/hujson"

// item is a member of an object or, with no name, an element of a list.
type item struct{ name, value *hujson.Value }

func items(v *hujson.Value) []item {
	var all []item
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			all = append(all, item{&v.Members[i].Name, &v.Members[i].Value})
		}
	case *hujson.Array:
		for i := range v.Elements {
			all = append(all, item{value: &v.Elements[i]})
		}
	}
	return all
}

func (it item) named(name string) bool { return it.name != nil && literal(it.name) == name }

func (it item) start() int {
	if it.name != nil {
		return it.name.StartOffset
	}
	return it.value.StartOffset
}

// comma is the offset of the comma after the item, if it has one.
func (it item) comma() int { return it.value.EndOffset + len(it.value.AfterExtra) }

// trailingComma reports whether a comma follows the last of all.
func trailingComma(all []item) bool {
	return len(all) > 0 && all[len(all)-1].value.AfterExtra != nil
}

// literal returns the text of a string, number or boolean.
func literal(v *hujson.Value) string {
	l, _ := v.Value.(hujson.Literal)
	return l.String()
}

// find returns every value at path, of which there are several if a key is repeated.
func find(v *hujson.Value, path ...string) []*hujson.Value {
	if len(path) == 0 {
		return []*hujson.Value{v}
	}
	var found []*hujson.Value
	for _, it := range items(v) {
		if it.named(path[0]) {
			found = append(found, find(it.value, path[1:]...)...)
		}
	}
	return found
}

// standard returns v as plain JSON.
func standard(v *hujson.Value) []byte {
	plain := v.Clone()
	plain.Minimize()
	return plain.Pack()
}
