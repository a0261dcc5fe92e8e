//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// rig is a scratch home and project, the built binary and a running mock model.
type rig struct {
	dir, binary, modelURL string
	model                 *exec.Cmd
}

func newRig() (*rig, error) {
	// The cache is on a real disk, where the temporary folder may be memory.
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(cache, "reins-bench-")
	if err != nil {
		return nil, err
	}
	r := &rig{dir: dir, binary: filepath.Join(dir, "reins"), model: exec.Command(filepath.Join(dir, "mockmodel"), "-port", "0")}
	if err := r.start(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *rig) start() error {
	built := filepath.Join(r.dir, "built") + "/"
	build := exec.Command("go", "build", "-o", built, "./cmd/reins", "./bench/mockmodel")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("build: %w; run from the repository's root", err)
	}
	// A copy is what an install leaves. The linker's own output may sit in the
	// page cache in larger pieces, which adds about 5 MiB of file pages to the RSS.
	if err := exec.Command("cp", built+"reins", built+"mockmodel", r.dir).Run(); err != nil {
		return fmt.Errorf("copy the binaries: %w", err)
	}
	if err := os.Mkdir(filepath.Join(r.dir, "project"), 0o755); err != nil {
		return err
	}
	stderr, err := r.model.StderrPipe()
	if err != nil {
		return err
	}
	if err := r.model.Start(); err != nil {
		return err
	}
	address, err := bufio.NewReader(stderr).ReadString('\n')
	r.modelURL = "http://" + strings.TrimSpace(address) + "/v1"
	return err
}

func (r *rig) close() {
	if r.model.Process != nil {
		_ = r.model.Process.Kill()
		_ = r.model.Wait()
	}
	os.RemoveAll(r.dir)
}

type measure struct {
	wall time.Duration
	// rss is the peak in bytes, of the process or its largest child.
	rss int64
}

// run times a whole process, which must succeed and print want.
func (r *rig) run(argv []string, want string) (measure, error) {
	var out tail
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(r.dir, "project"), &out, &out
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "OPENAI_BASE_URL=" + r.modelURL, "REINS_MODEL=mock", "REINS_LOCAL_AI_ENABLED=false"}
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil || !bytes.Contains(out, []byte(want)) {
		return measure{}, fmt.Errorf("%v did not print %q (exit: %s):\n%s", argv, want, cmd.ProcessState, out)
	}
	rss := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		rss <<= 10
	}
	return measure{wall, rss}, nil
}

// tail keeps the end of an output. This process must stay small, since Linux
// starts a child's peak RSS at its parent's.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p[max(len(p)-keep, 0):]...)
	*t = (*t)[:copy(*t, (*t)[max(len(*t)-keep, 0):])]
	return len(p), nil
}
