package project

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Requirement is what a template needs of a cluster's nodes.
type Requirement struct {
	Place
	Type    string  `key:"type,required" enum:"nodeLabel"`
	Key     string  `key:"key,required" doc:"The label that the nodes must have."`
	Value   *string `key:"value" doc:"The value that it must have. Default: any."`
	AtLeast int64   `key:"atLeast" min:"1" doc:"How many nodes. Default: 1."`
}

// traits are what a profile gives to a node. Only labels bear on requirements.
type traits struct {
	Labels      map[string]string `key:"labels" doc:"A node's own labels win over its profile's."`
	Taints      Any               `key:"taints"`
	Annotations Any               `key:"annotations"`
}

type nodeSpec struct {
	Role    string `key:"role" enum:"controller|worker|controller+worker"`
	Address string `key:"address"`
	Profile string `key:"profile" doc:"A NodeProfile in profiles/."`
	SSH     Any    `key:"ssh"`
	traits
}

type nodeFile struct {
	Place
	APIVersion string `key:"apiVersion,required" enum:"kustodian.io/v1"`
	Kind       string `key:"kind,required" enum:"Node"`
	Metadata   struct {
		Name    string `key:"name,required"`
		Cluster string `key:"cluster"`
	} `key:"metadata,required"`
	Spec nodeSpec `key:"spec,required"`
}

type nodeListFile struct {
	APIVersion string `key:"apiVersion,required" enum:"kustodian.io/v1"`
	Kind       string `key:"kind,required" enum:"NodeList"`
	Metadata   struct {
		Name    string `key:"name"`
		Cluster string `key:"cluster"`
	} `key:"metadata"`
	Spec struct {
		Nodes       []node `key:"nodes"`
		LabelPrefix Any    `key:"label_prefix"`
		SSH         Any    `key:"ssh"`
	} `key:"spec,required"`
}

// node is an item of a NodeList, or a Node in that form.
type node struct {
	Place
	Name string `key:"name,required"`
	nodeSpec
}

type profile struct {
	Place
	APIVersion string   `key:"apiVersion,required" enum:"kustodian.io/v1"`
	Kind       string   `key:"kind,required" enum:"NodeProfile"`
	Metadata   Metadata `key:"metadata,required"`
	Spec       struct {
		Name        string `key:"name"`
		Description string `key:"description"`
		traits
	} `key:"spec"`
}

// yamlFiles gives the YAML files of a folder, or else the name itself.
func yamlFiles(tree *source.Tree, name string) []string {
	entries, err := tree.List(name)
	if err != nil {
		return []string{name}
	}
	var files []string
	for _, e := range entries {
		if ext := path.Ext(e.Name); e.Kind != source.Folder && (ext == ".yaml" || ext == ".yml") {
			files = append(files, path.Join(name, e.Name))
		}
	}
	return files
}

func (p *Project) loadProfiles() {
	if p.tree.Kind("profiles") == source.Missing {
		return
	}
	var profiles []*profile
	for _, file := range yamlFiles(p.tree, "profiles") {
		read := readFile(p.tree, file, func(d *decoder, doc manifest.Document) {
			if item := decodeAs[profile](d, doc); item != nil {
				profiles = append(profiles, item)
			}
		})
		p.add(read.findings...)
		p.partial = p.partial || Failed(read.findings)
	}
	identify := func(item *profile) (string, Place) { return item.Metadata.Name, item.At("metadata") }
	for _, item := range distinct(&p.findings, "profile", profiles, identify) {
		p.profiles[item.Metadata.Name] = item.Spec.Labels
	}
}

// nodeFiles lists the files that describe the cluster's nodes.
func (d *Deployment) nodeFiles() []string {
	tree, spec := d.Project.tree, &d.Cluster.Spec
	names := spec.Nodes
	if names == nil {
		names = []string{"nodes", "nodes.yaml", "nodes.yml"}
	}
	var files []string
	for i, written := range names {
		name := path.Join(path.Dir(d.Cluster.File), written)
		switch {
		case path.IsAbs(written) || !fs.ValidPath(name):
			d.add(spec.At("nodes").Item(i).Report(finding.Error, InvalidPath, "write it relative to the cluster's folder",
				"%s is outside the project", written))
		case tree.Kind(name) != source.Missing:
			files = append(files, yamlFiles(tree, name)...)
		case spec.Nodes != nil:
			d.add(spec.At("nodes").Item(i).Report(finding.Warning, InvalidPath, "correct or remove it", "%s does not exist", name))
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == d.Cluster.File })
}

// nodeLabels returns the labels of each of the cluster's nodes, with its profile's merged in.
func (d *Deployment) nodeLabels() []map[string]string {
	var nodes []node
	for _, file := range d.nodeFiles() {
		d.add(readFile(d.Project.tree, file, func(dec *decoder, doc manifest.Document) {
			if doc.Field("kind").Text() != "NodeList" {
				if one := decodeAs[nodeFile](dec, doc); one != nil {
					nodes = append(nodes, node{one.At("metadata"), one.Metadata.Name, one.Spec})
				}
			} else if list := decodeAs[nodeListFile](dec, doc); list != nil {
				nodes = append(nodes, list.Spec.Nodes...)
			}
		}).findings...)
	}
	var labels []map[string]string
	for _, n := range distinct(&d.Findings, "node", nodes, func(n node) (string, Place) { return n.Name, n.Place }) {
		shared, known := d.Project.profiles[n.Profile]
		if !known && n.Profile != "" && !d.Project.partial {
			at := firstWritten(n.At("profile"), Place{document: n.document}.At("spec", "profile"))
			hint := Suggest(n.Profile, slices.Collect(maps.Keys(d.Project.profiles)), "add it to profiles/")
			d.add(at.Report(finding.Error, UnknownName, hint, "there is no profile %s", n.Profile))
		}
		labels = append(labels, overlayMap(shared, n.Labels))
	}
	return labels
}

// checkRequirements holds the nodes to the requirements of every template that is deployed.
func (d *Deployment) checkRequirements() {
	before := len(d.Findings)
	nodes := d.nodeLabels()
	if Failed(d.Findings[before:]) || d.Project.partial {
		return // the count would be off
	}
	checked := map[*Template]bool{}
	for _, u := range d.Units {
		if !u.Enabled || len(u.Template.Spec.Requirements) == 0 || checked[u.Template] {
			continue
		}
		checked[u.Template] = true
		for _, r := range u.Template.Spec.Requirements {
			if found, need := r.count(nodes), max(r.AtLeast, 1); found < need {
				d.add(r.Report(finding.Error, UnmetRequirement, r.hint(nodes),
					"%s needs the label %s on at least %d of the nodes, but it is on %d", u.Template.Metadata.Name, r.label(), need, found))
			}
		}
	}
}

func (r Requirement) count(nodes []map[string]string) (n int64) {
	for _, labels := range nodes {
		if value, has := labels[r.Key]; has && (r.Value == nil || *r.Value == value) {
			n++
		}
	}
	return n
}

func (r Requirement) label() string {
	if r.Value == nil {
		return r.Key
	}
	return r.Key + "=" + *r.Value
}

func (r Requirement) hint(nodes []map[string]string) string {
	if len(nodes) == 0 {
		return "describe the cluster's nodes in nodes/ or nodes.yaml beside its cluster.yaml"
	}
	var keys []string
	for _, labels := range nodes {
		keys = slices.AppendSeq(keys, maps.Keys(labels))
	}
	hint := "label more nodes or their profile, or disable the template"
	if near := finding.Closest(r.Key, keys); near != "" && !slices.Contains(keys, r.Key) {
		hint = fmt.Sprintf("the nodes have %s; is that the label meant?", near)
	}
	return hint
}
