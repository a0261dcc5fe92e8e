package guest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	js "modernc.org/quickjs"
)

// bytecode compiles the skill, or reads back an earlier compilation: parsing is most of a start.
func (g *guest) bytecode() ([]byte, error) {
	saved, _ := os.ReadFile(g.BytecodePath) // there may be none
	if len(saved) > sha256.Size && bytes.Equal(saved[:sha256.Size], g.seal(saved[sha256.Size:])) {
		return saved[sha256.Size:], nil
	}
	code, err := g.vm.Compile(g.Code, js.EvalGlobal)
	if err == nil && os.MkdirAll(filepath.Dir(g.BytecodePath), 0o700) == nil {
		_ = os.WriteFile(g.BytecodePath, append(g.seal(code), code...), 0o600) // a torn file fails its seal
	}
	return code, err
}

// seal ties bytecode, which the engine loads unchecked, to this source and this engine.
func (g *guest) seal(code []byte) []byte {
	sum := sha256.New()
	fmt.Fprintln(sum, js.Version(), runtime.GOARCH, len(g.Code), g.Code)
	sum.Write(code)
	return sum.Sum(nil)
}
