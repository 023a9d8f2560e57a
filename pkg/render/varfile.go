package render

import (
	"errors"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// ParseVariable reads NAME=VALUE. Its error never holds the value.
func ParseVariable(text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if !found || !isVariableName(name) {
		return "", "", errors.New("expected NAME=VALUE, with only letters, digits and _ in the name")
	}
	return name, value, nil
}

// ParseVariables reads a file of NAME=VALUE lines, as kubectl's --from-env-file
// does: # starts a comment line, and quotes are part of the value.
func ParseVariables(file string, data []byte) (map[string]string, error) {
	values := map[string]string{}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		line = strings.TrimLeft(strings.TrimSuffix(line, "\r"), " \t")
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, err := ParseVariable(line)
		if err != nil {
			return nil, &manifest.Error{Position: manifest.Position{File: file, Line: i + 1}, Message: err.Error()}
		}
		values[name] = value
	}
	return values, nil
}
