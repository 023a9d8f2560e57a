package evidence

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// maxRecordBytes bounds a release record once it is unpacked. A Secret holds 1 MiB of it packed.
const maxRecordBytes = 64 << 20

// record is the part of a Helm release record that tells what was applied, and how.
type record struct {
	Manifest    string `json:"manifest"`
	Namespace   string `json:"namespace"`
	ApplyMethod string `json:"apply_method,omitempty"`
}

type decoded struct {
	record record
	err    error
}

// release reads the record that the helm command's next upgrade starts from: the deployed one, or else the last.
func (r *run) release(c candidate, id manifest.ID) candidate {
	query := Query{APIVersion: "v1", Kind: "Secret", Namespace: c.Namespace, Labels: map[string]string{"owner": "helm", "name": c.Name, "status": "deployed"}}
	secrets, err := r.Reader.List(r.ctx, query)
	if err == nil && len(secrets) == 0 {
		query.Labels = map[string]string{"owner": "helm", "name": c.Name}
		secrets, err = r.Reader.List(r.ctx, query)
	}
	if len(secrets) > 0 {
		version := func(secret manifest.Object) int {
			n, _ := strconv.Atoi(secret.Label("version"))
			return n
		}
		c.Source, err = r.recorded(slices.MaxFunc(secrets, func(a, b manifest.Object) int { return cmp.Compare(version(a), version(b)) }), id)
	}
	r.readSource(&c.Owner, id)
	c.holds = c.Holds(id)
	switch {
	case err != nil:
		c.Gaps = append(c.Gaps, gap(guard.NeedOwner, "The record of "+c.String(), err))
	case len(secrets) == 0 && !c.holds:
		c.gone = true
		c.Gaps = append(c.Gaps, guard.Gap{Need: guard.NeedOwner, Reason: "The object names " + c.String() +
			" as its owner, but no Secret has a record of it. It may be gone, or stored in another way."})
	}
	return c
}

// readHistory reads the record that a HelmRelease's status names.
func (r *run) readHistory(owner *guard.Owner, id manifest.ID) {
	history := owner.Object.Maps("status", "history")
	if len(history) == 0 {
		return
	}
	secret, err := r.get(manifest.Ref{
		APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(owner.Object.Text("status", "storageNamespace"), owner.Namespace),
		Name: fmt.Sprintf("sh.helm.release.v1.%s.v%v", history[0].Text("name"), history[0].Get("version")),
	})
	if secret != nil {
		owner.Source, err = r.recorded(secret, id)
	}
	if err != nil {
		owner.Gaps = append(owner.Gaps, gap(guard.NeedSource, "The release record", err))
	}
}

// recorded finds an object in the record that a Secret holds.
func (r *run) recorded(secret manifest.Object, id manifest.ID) (*guard.Source, error) {
	packed := secret.Text("data", "release")
	got := r.records.Get(packed, func() (got decoded) {
		got.record, got.err = decodeRecord(packed)
		return got
	})
	if got.err != nil {
		return nil, fmt.Errorf("%s is no Helm release record", secret.Ref())
	}
	source := &guard.Source{Name: "the release record", ApplyMethod: cmp.Or(got.record.ApplyMethod, "csa")}
	// Parsing only the documents that can be the object keeps a large chart cheap.
	for text := range strings.SplitSeq(got.record.Manifest, "\n---") {
		if !strings.Contains(text, id.Name) || !strings.Contains(text, id.Kind) {
			continue
		}
		docs, err := manifest.Parse("", []byte(text))
		if err != nil {
			return nil, fmt.Errorf("the manifest in %s is not YAML", secret.Ref())
		}
		if _, object := declaredIn(docs, id); object != nil && (object.Namespace() != "" || id.Namespace == "" || id.Namespace == got.record.Namespace) {
			source.Object = object
		}
	}
	return source, nil
}

// decodeRecord undoes the Secret's base64, and Helm's own base64 and gzip.
func decodeRecord(packed string) (record, error) {
	var rec record
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed))))
	if err != nil {
		return rec, err
	}
	err = json.NewDecoder(io.LimitReader(unzipped, maxRecordBytes)).Decode(&rec)
	return rec, err
}

func (rec record) encode() string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	// Neither call can fail on a buffer.
	_ = json.NewEncoder(w).Encode(rec)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString([]byte(base64.StdEncoding.EncodeToString(zipped.Bytes())))
}
