package manifest

import (
	"encoding/base64"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Reading decides what unquoted scalars mean. The tools that read manifests disagree.
type Reading int

const (
	// Kubectl is YAML 1.1 as kubectl and Flux's substitution read it: yes and off
	// are booleans, 0644 is octal, 1_000 is a number.
	Kubectl Reading = iota
	// Kustomize is like Kubectl, but only true and false are booleans.
	Kustomize
	// Project is the YAML 1.2 core schema, for keelson's own files.
	Project
)

var floatForm = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

func isNullWord(text string) bool {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return true
	}
	return false
}

// Plain returns the value of text when it stands unquoted in a document.
func (r Reading) Plain(text string) any {
	if isNullWord(text) {
		return nil
	}
	switch text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		if r == Kubectl {
			return true
		}
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		if r == Kubectl {
			return false
		}
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	}
	if number, ok := r.number(text); ok {
		return number
	}
	return text
}

func (r Reading) number(text string) (any, bool) {
	first := text[0]
	if first != '+' && first != '-' && first != '.' && (first < '0' || first > '9') ||
		strings.TrimLeft(text, "0123456789abcdefABCDEFxXoO+-._") != "" {
		return nil, false
	}
	base := 0
	if r == Project {
		if strings.Contains(text, "_") {
			return nil, false
		}
		if !strings.HasPrefix(text, "0o") && !strings.HasPrefix(text, "0x") {
			base = 10
		}
	} else if first != '.' {
		text = strings.ReplaceAll(text, "_", "")
	}
	if i, err := strconv.ParseInt(text, base, 64); err == nil {
		return i, true
	}
	if u, err := strconv.ParseUint(text, base, 64); err == nil {
		return float64(u), true
	}
	if first != '.' && !floatForm.MatchString(text) {
		return nil, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}

// scalar gives a scalar's value, which may be a float that JSON cannot hold.
func (r Reading) scalar(node *yaml.Node) (any, error) {
	if node.Style == 0 && (r != Kubectl || node.Tag != "!") { // to kubectl, ! 12 is a string
		return r.Plain(node.Value), nil
	}
	if node.Style&yaml.TaggedStyle == 0 {
		return node.Value, nil
	}
	value := r.Plain(node.Value)
	_, isBool := value.(bool)
	_, isInt := value.(int64)
	_, isFloat := value.(float64)
	var fits bool
	switch node.Tag {
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(node.Value)
		value, fits = string(data), err == nil
	case "!!null":
		fits = value == nil
	case "!!bool":
		fits = isBool
	case "!!int":
		fits = isInt
	case "!!float":
		fits = isInt || isFloat
	default:
		return node.Value, nil
	}
	if !fits {
		return nil, errors.New("the value does not fit its tag; if it starts with !, put it in quotes")
	}
	return value, nil
}
