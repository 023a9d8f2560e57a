package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
)

// Shard is one of N parts of a fleet, numbered from 1. The zero value is the whole fleet.
//
// A cluster's shard depends only on N and on its entry folder or, in a
// project, its name: it does not move when others come or go. A shard may be
// empty. The first has the findings that concern the whole repository.
type Shard struct{ index, count int }

// ParseShard reads the form I/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	if indexErr == nil && countErr == nil && 1 <= i && i <= n {
		return Shard{i, n}, nil
	}
	return Shard{}, fmt.Errorf("%q is no shard: use I/N with I from 1 to N, such as 1/4", text)
}

func (s Shard) lacks(c Cluster) bool {
	if s.count <= 1 {
		return false
	}
	sum := sha256.Sum256([]byte(c.key()))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.count) != uint64(s.index-1)
}

// share returns the shard's part of the findings that concern the whole repository.
func (s Shard) share(findings []finding.Finding) []finding.Finding {
	if s.index > 1 {
		return nil
	}
	return slices.Clone(findings)
}

// keepShard sets the pairs of other shards aside.
func (r *Revisions) keepShard(s Shard) {
	r.shard, r.elsewhere = s, map[string]bool{}
	r.Pairs = slices.DeleteFunc(r.Pairs, func(pair Pair) bool {
		r.elsewhere[pair.Name] = s.lacks(*cmp.Or(pair.Head, pair.Base))
		return r.elsewhere[pair.Name]
	})
}

// Decides reports whether this shard is the one to say that something is missing
// on a cluster. An empty name stands for all clusters, which no single shard sees.
func (r *Revisions) Decides(cluster string) bool {
	if cluster == "" {
		return r.shard.count <= 1
	}
	elsewhere, known := r.elsewhere[cluster]
	return known && !elsewhere || !known && r.shard.index <= 1
}
