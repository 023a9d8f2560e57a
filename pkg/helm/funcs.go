package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/Masterminds/sprig/v3"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// refusal is a chart's own word that it does not take the values, by fail or required.
type refusal string

func (r refusal) Error() string { return string(r) }

// sharedFuncs are the functions that Helm gives templates, but for those that belong to one execution.
var sharedFuncs = sync.OnceValue(func() template.FuncMap {
	funcs := sprig.TxtFuncMap()
	delete(funcs, "env")
	delete(funcs, "expandenv")
	readYAML := func(data []byte, into any) error { return yaml.Unmarshal(data, into) }
	maps.Copy(funcs, template.FuncMap{
		"toYaml": orEmpty(toYAML), "mustToYaml": toYAML, "toYamlPretty": orEmpty(toPrettyYAML),
		"fromYaml": readMap(readYAML), "fromYamlArray": readList(readYAML),
		"toJson": orEmpty(toJSON), "mustToJson": toJSON,
		"fromJson": readMap(json.Unmarshal), "fromJsonArray": readList(json.Unmarshal),
		"mustToToml": toTOML, "fromToml": readMap(toml.Unmarshal),
		"toToml": func(value any) string {
			text, err := toTOML(value)
			if err != nil {
				return err.Error()
			}
			return text
		},
		"fail": func(message string) (string, error) { return "", refusal(message) },
		"required": func(message string, value any) (any, error) {
			if text, isText := value.(string); value == nil || isText && text == "" {
				return value, refusal(message)
			}
			return value, nil
		},
		"getHostByName": func(string) string { return "" }, // helm-controller has DNS look-ups off
	})
	maps.Copy(funcs, boundedFuncs(funcs))
	maps.Copy(funcs, deterministicFuncs(funcs))
	maps.Copy(funcs, certificateFuncs(sprig.TxtFuncMap()))
	return funcs
})

// funcNames has every name that a template may call, for the parser.
var funcNames = sync.OnceValue(func() map[string]any {
	names := maps.Clone(sharedFuncs())
	for name := range strings.FieldsSeq("include tpl lookup and call eq ge gt html index js le len lt ne not or print printf println slice urlquery") {
		names[name] = true
	}
	return names
})

func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(data), "\n"), err
}

func toPrettyYAML(value any) (string, error) {
	var text strings.Builder
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

func toJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(data), err
}

func toTOML(value any) (string, error) {
	data, err := toml.Marshal(value)
	return string(data), err
}

func orEmpty(write func(any) (string, error)) func(any) string {
	return func(value any) string {
		if text, err := write(value); err == nil {
			return text
		}
		return ""
	}
}

// readMap makes a function that reports bad input under the key Error.
func readMap(read func([]byte, any) error) func(string) map[string]any {
	return func(text string) map[string]any {
		fields := map[string]any{}
		if err := read([]byte(text), &fields); err != nil {
			fields["Error"] = err.Error()
		}
		return fields
	}
}

// readList makes a function that reports bad input as the only item.
func readList(read func([]byte, any) error) func(string) []any {
	return func(text string) []any {
		items := []any{}
		if err := read([]byte(text), &items); err != nil {
			return []any{err.Error()}
		}
		return items
	}
}

// MaxSequence is the most numbers that until or untilStep may give.
const MaxSequence = 1 << 20

// boundedFuncs refuse at once, and at its line, a count that would use up the memory.
func boundedFuncs(funcs template.FuncMap) template.FuncMap {
	unbounded := funcs["untilStep"].(func(int, int, int) []int)
	untilStep := func(start, stop, step int) ([]int, error) {
		if step != 0 && (float64(stop)-float64(start))/float64(step) > MaxSequence {
			return nil, fmt.Errorf("more than %d numbers", MaxSequence)
		}
		return unbounded(start, stop, step), nil
	}
	return template.FuncMap{
		"untilStep": untilStep,
		"until":     func(count int) ([]int, error) { return untilStep(0, count, max(-1, min(count, 1))) },
		"repeat": func(count int, text string) (string, error) {
			if len(text) > 0 && count > MaxOutputBytes/len(text) {
				return "", fmt.Errorf("more than %d MiB of text", MaxOutputBytes>>20)
			}
			return strings.Repeat(text, count), nil
		},
	}
}
