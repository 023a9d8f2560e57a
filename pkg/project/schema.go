package project

import "reflect"

// JSONSchemas returns a JSON Schema for each kind of project file, for editors.
// The keys are project, template, cluster, node, node-list and node-profile.
func JSONSchemas() map[string]map[string]any {
	schemas := map[string]map[string]any{}
	for name, t := range map[string]reflect.Type{
		"project": reflect.TypeFor[Config](), "template": reflect.TypeFor[Template](), "cluster": reflect.TypeFor[Cluster](),
		"node": reflect.TypeFor[nodeFile](), "node-list": reflect.TypeFor[nodeListFile](), "node-profile": reflect.TypeFor[profile](),
	} {
		defined := definitions{}
		schema := defined.record(t)
		schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "keelson "+name+" file"
		if len(defined) > 0 {
			schema["definitions"] = defined
		}
		schemas[name] = schema
	}
	return schemas
}

// definitions holds the schemas of named structs.
type definitions map[string]any

func (defined definitions) schema(t reflect.Type, f *field) map[string]any {
	switch t.Kind() {
	case reflect.Pointer:
		return defined.schema(t.Elem(), f)
	case reflect.Struct:
		if t == reflect.TypeFor[Any]() {
			return map[string]any{}
		}
		if t.Name() == "" {
			return defined.record(t)
		}
		if defined[t.Name()] == nil {
			defined[t.Name()] = defined.record(t)
		}
		// In draft 7, a description beside $ref would be ignored.
		return map[string]any{"allOf": []any{map[string]any{"$ref": "#/definitions/" + t.Name()}}}
	case reflect.Slice:
		return map[string]any{"type": []string{"array", "null"}, "items": defined.schema(t.Elem(), f)}
	case reflect.Map:
		return map[string]any{"type": []string{"object", "null"}, "additionalProperties": defined.schema(t.Elem(), &field{})}
	case reflect.Bool:
		return map[string]any{"type": "boolean"}
	case reflect.String:
		return textSchema(f)
	default:
		schema := map[string]any{"type": "integer"}
		if f.least != nil {
			schema["minimum"] = *f.least
		}
		if f.most != nil {
			schema["maximum"] = *f.most
		}
		return schema
	}
}

func textSchema(f *field) map[string]any {
	if len(f.enum) > 0 {
		return map[string]any{"enum": f.enum}
	}
	schema := map[string]any{"type": []string{"string", "number", "boolean"}}
	if f.format != "" {
		schema["pattern"] = formats()[f.format].pattern.String()
	}
	if f.format == "duration" {
		schema["type"] = "string"
	}
	return schema
}

func (defined definitions) record(t reflect.Type) map[string]any {
	l := layoutOf(t)
	properties, required := map[string]any{}, []string{}
	for _, f := range l.fields {
		property := defined.schema(f.typ, f)
		if f.ignored != "" {
			property["description"] = "No effect: keelson does not " + f.ignored + "."
		} else if f.doc != "" {
			property["description"] = f.doc
		}
		if properties[f.key] = property; f.required {
			required = append(required, f.key)
		}
	}
	schema := map[string]any{
		"type": "object", "properties": properties, "patternProperties": map[string]any{"^x-": true},
		"additionalProperties": reflect.PointerTo(t).Implements(reflect.TypeFor[extensible]()),
	}
	if len(required) > 0 {
		schema["required"] = required
	}
	if l.short != nil {
		return map[string]any{"anyOf": []any{defined.schema(l.short.typ, l.short), schema}}
	}
	return schema
}
