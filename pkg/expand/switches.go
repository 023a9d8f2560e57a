package expand

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// maxSettings bounds the renders with other settings of the switches.
const maxSettings = 6

// switches is what a chart and its sub-charts show of the values that choose among objects, by their paths.
type switches struct {
	// booleans has those with a boolean default, and choices the texts that templates compare each with.
	booleans map[string]bool
	choices  map[string][]string
}

var comparison = sync.OnceValue(func() *regexp.Regexp {
	const value, text = `\$?\.Values\.([\w.]+)`, `"([^"\\]+)"`
	return regexp.MustCompile(`\b(?:eq|ne) +(?:(?:\([^()]*?)?` + value + `(?:[^()]*\))? +` + text + `|` + text + ` +(?:\([^()]*?)?` + value + `)`)
})

func (all *releases) switchesOf(chart *helm.Chart) switches {
	return all.switches.Get(chart, func() switches {
		s := switches{map[string]bool{}, map[string][]string{}}
		chart.EachFile(s.add)
		return s
	})
}

func (s switches) add(file string, data []byte) {
	if strings.Contains(file, "templates/") {
		for _, m := range comparison().FindAllStringSubmatch(string(data), -1) {
			if field, text := m[1]+m[4], m[2]+m[3]; !slices.Contains(s.choices[field], text) {
				s.choices[field] = append(s.choices[field], text)
			}
		}
	} else if path.Base(file) == "values.yaml" {
		defaults, _ := helm.MergeValues([]helm.Reference{{Text: string(data)}}, nil) // the render reports an error
		for field, leaf := range defaults.Leaves() {
			if _, isBool := leaf.(bool); isBool {
				s.booleans[field.String()] = true
			}
		}
	}
}

// of says whether a value is a boolean, or else gives its choices. A sub-chart knows it by the end of its path.
func (s switches) of(field manifest.Path) (isBoolean bool, choices []string) {
	for i := range field {
		key := field[i:].String()
		if key == "enabled" || key == "create" || s.booleans[key] {
			return true, nil
		}
		choices = append(choices, s.choices[key]...)
	}
	return false, choices[:min(len(choices), maxSettings-1)]
}

// switched renders with other settings of the switches that Git does not show, since a stand-in counts as true and
// equals no choice. The first has all booleans off, and the others have each choice in turn.
func (r *release) switched(ctx context.Context, input helm.Release, v values) (outputs [maxSettings]*helm.Output) {
	var fields []manifest.Path
	for field, leaf := range v.merged.Leaves() {
		if text := taint.Text(leaf); text != "" && variable().FindString(text) == text {
			fields = append(fields, slices.Clone(field))
		}
	}
	slices.SortFunc(fields, comparePaths)
	settings := map[int]manifest.Object{}
	set := func(i int, field manifest.Path, value any) {
		if settings[i] == nil {
			settings[i] = v.merged
		}
		settings[i] = settings[i].Replace(field, value)
	}
	for _, field := range fields {
		isBoolean, choices := r.switchesOf(input.Chart).of(field)
		if isBoolean {
			set(0, field, false)
		}
		for i, choice := range choices {
			set(i+1, field, choice)
		}
		if isBoolean || len(choices) > 0 {
			r.owner.Release.Switches = append(r.owner.Release.Switches, r.writtenAt(v, field)...)
		}
	}
	for i, values := range settings {
		input.Values = values
		// A choice that the chart refuses is never deployed.
		if output := r.helm.Render(ctx, input); output.Rendered || i == 0 {
			outputs[i] = output
		}
	}
	return outputs
}

// writtenAt lists the fields that decide a value: its place in the release, or an entry of valuesFrom and what that reads.
func (r *release) writtenAt(v values, field manifest.Path) (fields []render.Field) {
	inline := slices.Concat(valuesField, field)
	if _, found := inline.In(r.owner.Data); found {
		fields = append(fields, render.Field{Object: r.owner.Object, Path: inline})
	}
	if i := v.setBy(field); i >= 0 {
		fields = append(fields, render.Field{Object: r.owner.Object, Path: v.fields[i]})
		if v.reads[i].Object != nil {
			fields = append(fields, v.reads[i])
		}
	}
	return fields
}

// objects gives those of the render, and then those that only another setting of the hidden switches brings.
func (out renders) objects() []helm.Object {
	objects := slices.Clip(out.actual.Objects)
	for _, other := range out.switched {
		if other == nil {
			continue
		}
		for i, counterpart := range counterparts(other, &helm.Output{Objects: objects}) {
			if counterpart.Data == nil {
				objects = append(objects, other.Objects[i])
			}
		}
	}
	return objects
}

// unknownIn gives the unknown fields of each of [renders.objects], and says which objects only a hidden switch leaves in doubt.
func (out renders) unknownIn(objects []helm.Object, v values) (fields [][]manifest.Path, switched []bool) {
	fields, switched = make([][]manifest.Path, len(objects)), make([]bool, len(objects))
	varied := counterparts(out.actual, out.unknownVaried)
	var others [][]helm.Object
	for _, other := range out.switched {
		if other != nil {
			others = append(others, counterparts(out.actual, other))
		}
	}
	for i, o := range objects {
		if i >= len(varied) {
			fields[i], switched[i] = []manifest.Path{{}}, !v.partial
			continue
		}
		if o.Role == helm.CRDsFolder {
			continue
		}
		fields[i] = v.unknownFields(o, varied[i])
		isNamed := !slices.ContainsFunc(fields[i], nameField.HasPrefix)
		for _, other := range others {
			fields[i], switched[i] = append(fields[i], v.unknownFields(o, other[i])...), switched[i] || isNamed && other[i].Data == nil
		}
		slices.SortFunc(fields[i], comparePaths)
		fields[i] = slices.CompactFunc(fields[i], slices.Equal)
	}
	return fields, switched
}
