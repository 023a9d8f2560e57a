// Package catalog finds JSON Schemas for kinds in folders and on web servers,
// in the layouts that kubeval, kubeconform and flux-schema read.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// Options say which of a location's schemas to take, and how to download them.
type Options struct {
	// KubernetesVersion is 1.34, 1.34.3, or "master" or empty for the newest.
	KubernetesVersion string
	// Strict takes the schemas that refuse unknown fields, where a location has both sorts.
	Strict bool
	// CacheDir keeps downloads, each named by the SHA-256 of its URL. Empty means no cache.
	CacheDir string
	// MaxAge is how long a download is kept. Zero means for ever.
	MaxAge time.Duration
	// InsecureSkipTLSVerify accepts any server certificate.
	InsecureSkipTLSVerify bool
}

// Cached returns options that keep downloads for a day in the user's cache folder, if there is one.
func Cached(kubernetesVersion string, strict bool) Options {
	options := Options{KubernetesVersion: kubernetesVersion, Strict: strict, MaxAge: 24 * time.Hour}
	if dir, err := os.UserCacheDir(); err == nil {
		options.CacheDir = filepath.Join(dir, "keelson", "schemas")
	}
	return options
}

// Catalog is one location. It is safe for concurrent use, and looks for each kind once.
type Catalog struct {
	options Options
	remote  bool
	layouts []*template.Template
	client  func() *http.Client
	found   memo.Map[manifest.Ref, result]
}

type result struct {
	schema *jsonschema.Schema
	err    error
}

// fields are what a location's template can use.
type fields struct {
	NormalizedKubernetesVersion, StrictSuffix           string
	ResourceKind, ResourceAPIVersion, Group, KindSuffix string
	// Kind and Version are flux-schema's names.
	Kind, Version string
}

// New opens a location: a folder or URL, or a Go template of a file's path or URL, which ends in "json".
func New(location string, options Options) (*Catalog, error) {
	c := &Catalog{options: options, remote: strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")}
	c.client = sync.OnceValue(c.newClient)
	base := strings.TrimPrefix(location, "file://")
	layouts := []string{base}
	if !strings.HasSuffix(base, "json") || isFolder(base) {
		base = strings.TrimSuffix(base, "/")
		layouts = []string{
			base + "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json",
			base + `/{{if eq .Group .Version}}core{{else}}{{.Group}}{{end}}/{{.Kind}}_{{.Version}}.json`,
			base + "/{{.Kind}}_{{.Version}}.json",
		}
	}
	for _, layout := range layouts {
		parsed, err := template.New("location").Parse(layout)
		if err == nil {
			err = parsed.Execute(new(strings.Builder), fields{})
		}
		if err != nil {
			return nil, fmt.Errorf("schema location %s: %w", redact(location), err)
		}
		c.layouts = append(c.layouts, parsed)
	}
	return c, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Find returns the schema of a kind, or nil if the location has none. A schema
// that cannot be downloaded, read or compiled is an error.
func (c *Catalog) Find(ctx context.Context, apiVersion, kind string) (*jsonschema.Schema, error) {
	r := c.found.Get(manifest.Ref{APIVersion: apiVersion, Kind: kind}, func() result {
		for _, address := range c.addresses(apiVersion, kind) {
			document, err := c.load(ctx, address)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return result{err: err}
			}
			return c.compile(ctx, address, document)
		}
		return result{}
	})
	return r.schema, r.err
}

// plainName keeps what a manifest says from reaching outside the location.
var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w-]* \w[\w-]*$`) })

// addresses lists where the schema of a kind may be, best first.
func (c *Catalog) addresses(apiVersion, kind string) (addresses []string) {
	if !plainName().MatchString(apiVersion + " " + kind) {
		return nil
	}
	group, version := manifest.SplitAPIVersion(strings.ToLower(apiVersion))
	kind = strings.ToLower(kind)
	f := fields{ResourceKind: kind, Kind: kind, ResourceAPIVersion: version, Version: version, Group: version, KindSuffix: "-" + version}
	if group != "" {
		short, _, _ := strings.Cut(group, ".")
		f.Group, f.KindSuffix = group, "-"+short+"-"+version
	}
	if c.options.Strict {
		f.StrictSuffix = "-strict"
	}
	f.NormalizedKubernetesVersion = c.normalizedVersion()
	for _, layout := range c.layouts {
		var address strings.Builder
		if layout.Execute(&address, f) != nil {
			continue
		}
		if !strings.Contains(f.NormalizedKubernetesVersion, "*") || !strings.Contains(address.String(), "*") {
			addresses = append(addresses, address.String())
			continue
		}
		matches, _ := filepath.Glob(address.String()) // a bad pattern matches nothing
		slices.Reverse(matches)
		addresses = append(addresses, matches...)
	}
	return addresses
}

// normalizedVersion lets a minor stand for any of its patch releases in a folder, and for the first on a server.
func (c *Catalog) normalizedVersion() string {
	switch version := strings.TrimPrefix(c.options.KubernetesVersion, "v"); {
	case version == "" || version == "master":
		return "master"
	case strings.Count(version, ".") != 1:
		return "v" + version
	case c.remote:
		return "v" + version + ".0"
	default:
		return "v" + version + ".*"
	}
}

func (c *Catalog) compile(ctx context.Context, address string, document any) result {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.UseLoader(references{c, ctx})
	// To Kubernetes a duration is 1h30m, and not ISO 8601.
	compiler.RegisterFormat(&jsonschema.Format{Name: "duration", Validate: func(value any) error {
		if text, ok := value.(string); ok && !strfmt.IsDuration(text) {
			return errors.New("not a duration such as 1h30m")
		}
		return nil
	}})
	var schema *jsonschema.Schema
	err := compiler.AddResource(address, document)
	if err == nil {
		schema, err = compiler.Compile(address)
	}
	if err != nil {
		return result{err: fmt.Errorf("%s is no usable schema: %s", redact(address), redact(err.Error()))}
	}
	return result{schema: schema}
}
