package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
)

const manifestName = "plugin.json"

// pack is a folder with a manifest.
type pack struct {
	folder
	name     string
	commands map[string]commandEntry
}

type commandEntry struct {
	Description string `json:"description"`
	ImportPath  string `json:"importPath"`
}

// manifest is the part of plugin.json that a client reads. Other keys are
// other programs' business.
type manifest struct {
	Name       string `json:"name"`
	Extensions struct {
		Dotted extension `json:"tools.inhuman"`
		Tools  struct {
			Nested extension `json:"inhuman"`
		} `json:"tools"`
	} `json:"extensions"`
}

type extension struct {
	Commands map[string]commandEntry `json:"commands"`
}

func readPack(f folder) (*pack, error) {
	path := filepath.Join(f.dir, manifestName)
	content, err := f.read(path)
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := decodeManifest(content, &m); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &pack{f, cmp.Or(m.Name, filepath.Base(f.dir)), map[string]commandEntry{}}
	maps.Copy(p.commands, m.Extensions.Tools.Nested.Commands)
	maps.Copy(p.commands, m.Extensions.Dotted.Commands)
	return p, nil
}

// maxBrackets bounds the nesting that the JSON parser can recurse into.
const maxBrackets = 20_000

// decodeManifest reads JSON that may have comments and trailing commas.
func decodeManifest(content string, m *manifest) error {
	if strings.Count(content, "[")+strings.Count(content, "{") > maxBrackets {
		return fmt.Errorf("it has over %d objects and arrays; shorten it", maxBrackets)
	}
	data, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	err = json.Unmarshal(data, m)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := "an object"
		if wrong.Type.Kind() == reflect.String {
			want = "a string"
		}
		line := 1 + strings.Count(string(data[:wrong.Offset]), "\n")
		return fmt.Errorf("line %d: %s: got %s, want %s", line, cmp.Or(wrong.Field, "the manifest"), wrong.Value, want)
	}
	return err
}

// command returns one of the manifest's commands. Its file is not yet read.
func (p *pack) command(verb string) (*Command, error) {
	entry := p.commands[verb]
	verb = strings.TrimPrefix(verb, "/")
	path, err := relativeTo(p.dir, entry.ImportPath)
	if err == nil && !strings.EqualFold(filepath.Ext(entry.ImportPath), ".scm") {
		err = fmt.Errorf("/%s needs an importPath that names a .scm file", oneLine(verb))
	}
	if err := cmp.Or(checkVerb(verb), err); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(p.dir, manifestName), err)
	}
	return &Command{Verb: verb, Description: oneLine(entry.Description), Pack: oneLine(p.name), Path: path, folder: p.folder}, nil
}
