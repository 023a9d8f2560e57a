package manifest

import yaml "go.yaml.in/yaml/v2"

// YAML writes the object as kubectl, kustomize and Flux do: keys sorted, and
// quotes on every string that YAML 1.1 would read as something else. Flux
// substitutes variables in exactly this text, so it takes the same encoder.
func (o Object) YAML() ([]byte, error) { return EncodeYAML(map[string]any(o)) }

// EncodeYAML is like [Object.YAML], for any value that an object can hold.
func EncodeYAML(value any) ([]byte, error) { return yaml.Marshal(value) }
