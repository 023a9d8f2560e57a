package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/keelson/keelson/internal/templating"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// Limits on one release.
const (
	// MaxNesting is how deeply calls of tpl may nest.
	MaxNesting = 2000
	// MaxOutputBytes is how much text the templates may give.
	MaxOutputBytes = 64 << 20
	// MaxObjects is how many objects they may give.
	MaxObjects = 20_000
	// MaxQuestions is how many different APIs and objects they may ask the cluster for.
	MaxQuestions = 10_000
)

// maxRecursion is how often Helm lets a template that is included include itself.
const maxRecursion = 1000

// execution runs the templates of one release.
//
// Helm's engine makes the data that templates see, but does not run them. It
// parses every file again for each release and copies the whole set for each
// call of tpl, which is most of its time; and it does not say which template is running.
type execution struct {
	loaded  *loaded
	cluster *discovery
	set     *template.Template
	// nesting counts the running calls of tpl, and included those of include for each name.
	nesting  int
	included map[string]int
	// cause is the innermost error. The calls around it pass on errNested, to stay short.
	cause error
	// lookedUp says that the current template has looked up what a cluster may answer otherwise.
	lookedUp bool
	random   random
}

var errNested = errors.New("see the cause")

// templateFile is a template, with the data of the chart or sub-chart that it is in.
type templateFile struct {
	name, basePath string
	file           *common.File
	data           map[string]any
}

// rendered is the text that one template gave.
type rendered struct{ name, text string }

// run changes c, and returns the templates' output in the order of their names.
func (e *execution) run(c *chart.Chart, top common.Values) ([]rendered, error) {
	files, err := templateFiles(c, top)
	if err != nil {
		return nil, err
	}
	// Where two files define one name, the one nearer to the top wins by coming later.
	slices.SortFunc(files, func(a, b templateFile) int {
		return cmp.Or(strings.Count(b.name, "/")-strings.Count(a.name, "/"), strings.Compare(b.name, a.name))
	})
	e.set = template.New("").Option("missingkey=zero").Funcs(sharedFuncs()).Funcs(e.random.funcs()).Funcs(e.funcs())
	e.included = map[string]int{}
	for _, f := range files {
		worker.Step(f.name)
		parsed := e.loaded.templates.Get(templateKey{f.name, f.file}, func() parsedText { return parseText(f.name, string(f.file.Data)) })
		if err := parsed.addTo(e.set); err != nil {
			return nil, describe(f.name, err)
		}
	}
	var out []rendered
	size := 0
	for _, f := range files {
		if strings.HasPrefix(path.Base(f.name), "_") {
			continue
		}
		f.data["Template"], e.lookedUp = common.Values{"Name": f.name, "BasePath": f.basePath}, false
		worker.Step(f.name)
		text, err := e.execute(e.set.Lookup(f.name), common.Values(f.data))
		if size += len(text); size > MaxOutputBytes {
			e.cause = fmt.Errorf("the templates give more than %d MiB of text", MaxOutputBytes>>20)
		}
		if err != nil || e.cause != nil {
			return nil, describe(f.name, e.cause)
		}
		if !strings.HasSuffix(f.name, "NOTES.txt") {
			out = append(out, rendered{f.name, withoutNoValue(text)})
		}
	}
	slices.SortFunc(out, func(a, b rendered) int { return strings.Compare(a.name, b.name) })
	return out, nil
}

// templateFiles takes the templates out of a chart, and has Helm's engine run one
// in their place that hands over its data.
func templateFiles(c *chart.Chart, top common.Values) ([]templateFile, error) {
	taken := map[*chart.Chart][]*common.File{}
	walkCharts(c, func(c *chart.Chart) { taken[c], c.Templates = c.Templates, nil })
	c.Templates = []*common.File{{Name: "templates/probe", Data: []byte("{{ handOver . }}")}}
	data := map[*chart.Chart]map[string]any{}
	probe := engine.Engine{CustomTemplateFuncs: template.FuncMap{"handOver": func(given common.Values) string {
		data[c] = given
		return ""
	}}}
	if _, err := probe.Render(c, top); err != nil {
		return nil, err
	}
	// Two sub-charts of one name give each template once.
	files := map[string]templateFile{}
	walkCharts(c, func(c *chart.Chart) {
		if !c.IsRoot() {
			data[c] = manifest.Object(data[c.Parent()]).Map("Subcharts", c.Name())
		}
		if data[c] == nil {
			return // it is in the first of two charts of one name, and the second lacks it
		}
		for _, file := range taken[c] {
			if !strings.EqualFold(c.Metadata.Type, "library") || strings.HasPrefix(path.Base(file.Name), "_") {
				name := path.Join(c.ChartFullPath(), file.Name)
				files[name] = templateFile{name, path.Join(c.ChartFullPath(), "templates"), file, data[c]}
			}
		}
	})
	return slices.Collect(maps.Values(files)), nil
}

type templateKey struct {
	name string
	file *common.File
}

// parsedText is a template and those that it defines. Executions share it, and only read it.
type parsedText struct {
	trees map[string]*parse.Tree
	err   error
}

func parseText(name, text string) (p parsedText) {
	p.trees, p.err = parse.Parse(name, text, "", "", funcNames())
	return p
}

func (p parsedText) addTo(set *template.Template) error {
	if p.err != nil {
		return p.err
	}
	for name, tree := range p.trees {
		if _, err := set.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) funcs() template.FuncMap {
	return template.FuncMap{"include": e.include, "tpl": e.tpl, "lookup": e.lookup}
}

func (e *execution) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	if !isCustom(apiVersion) && !e.cluster.builtin[apiVersion] {
		return nil, fmt.Errorf("this version of Kubernetes does not serve %q", apiVersion)
	}
	if err := e.cluster.checkLimit(); err != nil {
		e.lookedUp = false // no cluster would make this right
		return nil, err
	}
	result, found := e.cluster.lookup(apiVersion, kind, namespace, name)
	// In a cluster, other kinds have more fields than Git shows.
	e.lookedUp = e.lookedUp || !found || kind != "Secret" && kind != "ConfigMap"
	return result, nil
}

func (e *execution) include(name string, data any) (string, error) {
	found := e.set.Lookup(name)
	if found == nil {
		return "", fmt.Errorf("no template is named %q", name)
	}
	if e.included[name] > maxRecursion {
		return "", fmt.Errorf("the template %q includes itself more than %d times", name, maxRecursion)
	}
	e.included[name]++
	defer func() { e.included[name]-- }()
	return e.execute(found, data)
}

// inline names the text that a chart passes to tpl.
const inline = "tpl"

func (e *execution) tpl(text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return withoutNoValue(text), nil
	}
	if e.nesting >= MaxNesting {
		return "", fmt.Errorf("calls of tpl nest more than %d deep; does a value call itself?", MaxNesting)
	}
	e.nesting++
	defer func() { e.nesting-- }()
	parsed := e.loaded.inline.Get(text, func() parsedText { return parseText(inline, text) })
	if parsed.err != nil {
		return "", parsed.err
	}
	if len(parsed.trees) > 1 {
		// What the text defines lasts only for this call.
		outer := e.set
		defer func() { e.set = outer }()
		clone, err := outer.Clone()
		if err != nil {
			return "", err
		}
		e.set = clone.Option("missingkey=zero")
		defined := parsedText{trees: maps.Clone(parsed.trees)}
		delete(defined.trees, inline)
		if err := defined.addTo(e.set); err != nil {
			return "", err
		}
	}
	anonymous := e.set.New(inline)
	anonymous.Tree = parsed.trees[inline]
	out, err := e.execute(anonymous, data)
	return withoutNoValue(out), err
}

func (e *execution) execute(t *template.Template, data any) (string, error) {
	text, err := templating.Execute(context.Background(), t, data, MaxOutputBytes)
	if err != nil {
		e.cause = cmp.Or(e.cause, err)
		return "", errNested
	}
	return text, nil
}

// withoutNoValue drops what Go prints for a missing key, as Helm does.
func withoutNoValue(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

// describe shortens an error of package template to its place and its reason.
func describe(file string, err error) error {
	message := strings.TrimPrefix(err.Error(), "template: ")
	if place, rest, found := strings.Cut(message, ": executing "); found {
		_, reason, _ := strings.Cut(rest, " at ")
		if refused, ok := errors.AsType[refusal](err); ok {
			reason = string(refused)
		}
		message = place + ": " + reason
	}
	if !strings.HasPrefix(message, file) {
		message = file + ": " + message
	}
	return errors.New(strings.Join(strings.Fields(shorten(message)), " "))
}
