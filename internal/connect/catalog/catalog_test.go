package catalog_test

import (
	"testing"

	"github.com/reins/reins/internal/connect/catalog"
	"github.com/reins/reins/internal/connect/endpoint"
)

func TestEveryListedProviderHasAUsableDefault(t *testing.T) {
	var c catalog.Catalog
	for _, host := range endpoint.Known() {
		if host.Catalog == "" {
			continue
		}
		facts, ok := c.Lookup(host.Catalog, c.Default(host.Catalog))
		if !ok || facts.Window < 32_000 {
			t.Errorf("%s: default %q has facts %+v", host.Name, c.Default(host.Catalog), facts)
		}
		if p := facts.Price; p != nil && (p.CacheRead <= 0 || p.CacheRead > p.Input || p.CacheWrite < p.Input) {
			t.Errorf("%s: cache prices out of order: %+v", host.Name, *p)
		}
	}
}

func TestLookup(t *testing.T) {
	var c catalog.Catalog
	model := c.Default("anthropic")
	facts, ok := c.Lookup("anthropic", model+"-20300102")
	if !ok || facts.Price.CacheRead >= facts.Price.Input || facts.Price.CacheWrite <= facts.Price.Input {
		t.Errorf("dated id: got %+v, %v; want cheap cache reads and dear writes", facts, ok)
	}
	for _, miss := range [][2]string{{"anthropic", model + "-20b"}, {"openai", model}, {"", model}} {
		if facts, ok := c.Lookup(miss[0], miss[1]); ok {
			t.Errorf("Lookup(%q) = %+v, want nothing", miss, facts)
		}
	}
}

func BenchmarkFirstLookup(b *testing.B) {
	for b.Loop() {
		new(catalog.Catalog).Default("anthropic")
	}
}
