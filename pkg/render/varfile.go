package render

import (
	"errors"
	"regexp"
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

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// dotenvValue matches a value in quotes or a bare one, and the comment after it.
var dotenvValue = regexp.MustCompile(`^(?:\s*"(.*?)"(?:\s*#.*)?|\s*'(.*?)'(?:\s*#.*)?|(.*?)(?:[\s\p{Zs}]+#.*)?)$`)

// ParseVariables reads a file of NAME=VALUE lines. One pair of quotes round a value is no
// part of it. Outside them, a # at the start of a line or after a space starts a comment.
func ParseVariables(file string, data []byte) (map[string]string, error) {
	values := map[string]string{}
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(data), "\ufeff"), -1) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, err := ParseVariable(line)
		if err != nil {
			return nil, &manifest.Error{Position: manifest.Position{File: file, Line: i + 1}, Message: err.Error()}
		}
		forms := dotenvValue.FindStringSubmatch(value)
		values[name] = forms[1] + forms[2] + strings.TrimSpace(forms[3])
	}
	return values, nil
}
