//go:build linux || darwin

package shell

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (h harness) standbyID() int {
	s := h.Kit.(*kit).standby
	<-s.started
	return s.proc.(*session).id
}

func TestStandbyRunsACommandAsBashWould(t *testing.T) {
	h := start(t)
	for _, line := range []string{
		`echo "$0" $# "[$1]" $- $SHLVL $LINENO $SECONDS`,
		"  echo 'a\\nb' \t\"$BASH_EXECUTION_STRING\"  \n\n",
		"echo one\nno-such-command\necho $LINENO",
		"set -e; false; echo unreached",
		"set -u; echo $unset\necho unreached",
		"trap 'echo bye' EXIT; exit 7",
		"cat <<END\n$((1 + 2))\nEND",
		"shopt -s extglob\necho +(nothing)",
		"echo ends in \\",
		"-x",
		"return 3",
		"read -r word; echo $? \"[$word]\"; printf %q \"$IFS\"",
		"echo leaked >&3",
		"env | grep -c BASH_EXEC",
		"exec echo replaced",
	} {
		shell := h.Kit.(*kit).shell().running(line)
		if !shell.suitsStandby(line) {
			t.Fatalf("%q would not test a standby", line)
		}
		plain := &exec.Cmd{Path: shell.path, Args: shell.argv, Env: shell.environ, Dir: h.dir}
		output, _ := plain.CombinedOutput()
		got := h.bash(line)
		if code := plain.ProcessState.ExitCode(); *got.Metadata.ExitCode != code || !strings.HasPrefix(got.Content, string(output)) {
			t.Errorf("%q gave %q, want %q and exit code %d", line, got.Content, output, code)
		}
	}
}

func TestStandbyIsUsedAndEndsWithTheKit(t *testing.T) {
	h := start(t)
	h.bash("true")
	if waiting, ran := h.standbyID(), h.pid(h.bash("echo $$").Content); ran != waiting {
		t.Errorf("shell %d ran the command, though %d was waiting", ran, waiting)
	}
	waiting := h.standbyID()
	h.Close()
	if err := unix.Kill(waiting, 0); err != unix.ESRCH {
		t.Errorf("the waiting shell outlived the kit: %v", err)
	}
}

func TestUnfitStandbyIsReplaced(t *testing.T) {
	for name, spoil := range map[string]func(harness){
		"dismissed": func(h harness) { h.Kit.(*kit).standby.dismiss() },
		"killed": func(h harness) {
			s := h.Kit.(*kit).standby
			s.proc.kill()
			s.proc.wait()
		},
		"workspace replaced": func(h harness) {
			if os.Rename(h.dir, h.dir+".old") != nil || os.Mkdir(h.dir, 0o700) != nil {
				h.Fatal("cannot replace the workspace")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			h.bash("true")
			h.standbyID()
			spoil(h)
			h.expect(h.bash("echo once >>log; cat log; pwd -P"), "once\n"+h.dir+"\n")
		})
	}
}
