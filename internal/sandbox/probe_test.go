package sandbox

import (
	"testing"

	"github.com/reins/reins/internal/testenv"
)

func TestProbe(t *testing.T) {
	if why := Probe(testenv.Binary(t)); why != nil {
		testenv.Skip(t, why.Error())
	}
}
