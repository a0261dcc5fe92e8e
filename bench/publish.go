//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"time"
)

const (
	pagePath  = "docs/performance.md"
	chartPath = "docs/performance.svg"
)

// publish prints the tables, and saves what the options ask for.
func publish(o options, agents []*user, found results) error {
	var peers []string
	for _, u := range agents[1:] {
		peers = append(peers, u.name)
	}
	verdicts := judge(o.rows, found)
	targets, details := targetTable(verdicts, peers)+"\n"+setting(agents[1:]), detailTables(found)
	fmt.Print(details, "\n", targets)
	if o.write {
		if err := os.WriteFile(chartPath, []byte(chart(verdicts)), 0o644); err != nil {
			return err
		}
		targets += "\n![The same figures as bars, each beside its target](" + path.Base(chartPath) + ")\n"
		if err := rewritePage(map[string]string{"targets": targets, "details": details}); err != nil {
			return err
		}
	}
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, []byte(chart(verdicts)), 0o644)
}

// setting says when, on what and beside what the figures were measured.
func setting(peers []*user) string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if _, rest, ok := strings.Cut(string(info), "model name\t: "); ok {
		processor, _, _ = strings.Cut(rest, "\n")
	}
	versions := []string{"Go " + strings.TrimPrefix(runtime.Version(), "go")}
	if out, err := exec.Command("rg", "--version").Output(); err == nil {
		first, _, _ := strings.Cut(string(out), "\n")
		versions = append(versions, first)
	}
	if out, err := exec.Command("node", "--version").Output(); err == nil && len(peers) > 0 {
		versions = append(versions, "Node "+strings.Trim(string(out), "v\n"))
	}
	for _, u := range peers {
		versions = append(versions, u.name+" "+u.version)
	}
	return fmt.Sprintf("Measured on %s, on %d cores (%s, %s), with %s.\n",
		time.Now().Format(time.DateOnly), runtime.NumCPU(), processor, runtime.GOOS, strings.Join(versions, ", "))
}

func rewritePage(parts map[string]string) error {
	content, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	page := string(content)
	for name, part := range parts {
		if page, err = replacePart(page, name, part); err != nil {
			return err
		}
	}
	return os.WriteFile(pagePath, []byte(page), 0o644)
}

// replacePart puts part between the page's two markers of that name.
func replacePart(page, name, part string) (string, error) {
	begin, end := "<!-- begin "+name+" -->", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, ok := strings.Cut(rest, end)
	if !ok {
		return "", fmt.Errorf("%s lacks %s and, after it, %s; put them back", pagePath, begin, end)
	}
	return before + begin + "\n\n" + part + "\n" + end + after, nil
}
