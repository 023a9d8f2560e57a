package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// loaded is a parsed chart, with all that its releases share. Only a worker has one.
type loaded struct {
	summary
	// chart is nil if the summary says why.
	chart     *chart.Chart
	listsAPIs bool
	templates memo.Map[templateKey, parsedText]
	inline    memo.Recent[string, parsedText]
	schemas   memo.Map[*common.File, *valuesSchema]
	crds      memo.Map[*common.File, parsedObjects]
}

func load(b *bundle) *loaded {
	worker.Step(loadingStep)
	c, err := b.Top.load()
	if err == nil && b.Builds && len(b.Dependencies) == 0 {
		if missing := missingDependencies(c); len(missing) > 0 {
			return &loaded{summary: summary{Missing: missing}}
		}
	}
	if err == nil {
		err = cmp.Or(b.replaceValues(c), b.setVersion(c), b.addDependencies(c), b.checkPackaging(c))
	}
	if err != nil {
		return &loaded{summary: summary{Failure: shorten(err.Error())}}
	}
	l := &loaded{summary: summary{Name: c.Name(), Version: c.Metadata.Version}, chart: c}
	l.inline.Limit = 4096
	walkCharts(c, func(c *chart.Chart) {
		// The loader adds sub-charts in no fixed order.
		slices.SortFunc(c.Dependencies(), compareCharts)
		l.listsAPIs = l.listsAPIs || valuesReadAPIList(c.Values) || slices.ContainsFunc(slices.Concat(c.Templates, c.Files), func(f *common.File) bool {
			return !strings.HasSuffix(f.Name, ".md") && bytes.Contains(f.Data, []byte("APIVersions")) && readsAPIList(string(f.Data))
		})
	})
	return l
}

// compareCharts reads the files only of two charts of one name and version.
func compareCharts(a, b *chart.Chart) int {
	if order := cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version)); order != 0 {
		return order
	}
	return slices.CompareFunc(a.Raw, b.Raw, func(a, b *common.File) int { return bytes.Compare(a.Data, b.Data) })
}

func (c chartFiles) load() (*chart.Chart, error) {
	if c.IsArchive {
		return loader.LoadArchive(bytes.NewReader(c.Files[0].Data))
	}
	files := make([]*archive.BufferedFile, len(c.Files))
	for i, f := range c.Files {
		if f.Name == chartutil.ValuesfileName {
			if err := manifest.CheckLimits(f.Name, f.Data); err != nil {
				return nil, err
			}
		}
		files[i] = &archive.BufferedFile{Name: f.Name, Data: f.Data}
		if f.Data == nil {
			files[i].Data = []byte{} // Helm tells an empty schema from none
		}
	}
	return loader.LoadFiles(files)
}

// missingDependencies mirrors source-controller, which looks no further if the
// counts are equal, and gets one chart for each name.
func missingDependencies(c *chart.Chart) (missing []requirement) {
	wanted := c.Metadata.Dependencies
	if c.Lock != nil {
		wanted = c.Lock.Dependencies
	}
	if len(wanted) == len(c.Dependencies()) {
		return nil
	}
	settled := map[string]bool{}
	for _, sub := range c.Dependencies() {
		settled[sub.Name()] = true
	}
	for _, d := range slices.Backward(wanted) {
		if d == nil {
			continue
		}
		required, name := requirement{d.Name, d.Alias, d.Version, d.Repository}, cmp.Or(d.Alias, d.Name)
		// For an alias it downloads again what charts/ has. That copy serves as well.
		isBundled := !required.isLocal() && slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool {
			return sub.Name() == d.Name && chartutil.IsCompatibleRange(d.Version, sub.Metadata.Version)
		})
		if !settled[name] && !isBundled {
			missing, settled[name] = append(missing, required), true
		}
	}
	slices.Reverse(missing)
	return missing
}

func (b *bundle) addDependencies(c *chart.Chart) error {
	for _, d := range b.Dependencies {
		sub, err := d.load()
		if err != nil {
			return fmt.Errorf("dependency %s: %w", d.Required.Name, err)
		}
		c.AddDependency(sub)
	}
	return nil
}

func (d dependency) load() (*chart.Chart, error) {
	sub, err := d.Chart.load()
	switch wanted := d.Required.Version; {
	case err != nil:
		return nil, err
	case wanted == "" && d.Required.isLocal():
		return nil, errors.New("it is listed without a version, which source-controller refuses")
	case wanted != "" && !chartutil.IsCompatibleRange(wanted, sub.Metadata.Version):
		return nil, fmt.Errorf("its version is %s, which is not %s", sub.Metadata.Version, wanted)
	}
	sub.Metadata.Name = cmp.Or(d.Required.Alias, sub.Name())
	return sub, nil
}

func (b *bundle) replaceValues(c *chart.Chart) error {
	if !b.ReplacesValues {
		return nil
	}
	if !slices.ContainsFunc(c.Raw, func(f *common.File) bool { return f.Name == chartutil.ValuesfileName }) {
		return errors.New("it has no values.yaml for valuesFiles to replace, which source-controller refuses; add an empty one")
	}
	c.Values = map[string]any{}
	for _, f := range b.ValuesFiles {
		values, err := readValues(f.Name, f.Data)
		if err != nil {
			return fmt.Errorf("the values file %s: %w", f.Name, err)
		}
		c.Values = loader.MergeMaps(c.Values, values)
	}
	return nil
}

func (b *bundle) setVersion(c *chart.Chart) error {
	version, err := semver.NewVersion(c.Metadata.Version)
	if err != nil {
		return err
	}
	if tag, err := semver.NewVersion(strings.ReplaceAll(b.Tag, "_", "+")); err == nil && !tag.Equal(version) {
		return fmt.Errorf("the tag %s is not the chart's version, %s", b.Tag, c.Metadata.Version)
	}
	if b.Build == "" {
		return nil
	}
	built, err := version.SetMetadata(b.Build)
	c.Metadata.Version = built.String()
	return err
}

// checkPackaging refuses what Helm does not pack, where source-controller packs the chart. It holds with the schema check off too.
func (b *bundle) checkPackaging(c *chart.Chart) (err error) {
	if !b.Builds && !b.ReplacesValues {
		return nil
	}
	walkCharts(c, func(c *chart.Chart) {
		if c.Schema != nil && !json.Valid(c.Schema) {
			err = cmp.Or(err, errors.New(schemaName(c)+" is not JSON"))
		}
	})
	return err
}

// walkCharts visits a chart before its sub-charts.
func walkCharts(c *chart.Chart, visit func(*chart.Chart)) {
	visit(c)
	for _, sub := range c.Dependencies() {
		walkCharts(sub, visit)
	}
}

// copyChart copies what Helm changes while it works out a release's sub-charts.
func copyChart(c *chart.Chart) *chart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, d := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*d)
	}
	copied.SetDependencies()
	for _, sub := range c.Dependencies() {
		copied.AddDependency(copyChart(sub))
	}
	return &copied
}
