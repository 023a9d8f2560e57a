// Package advice puts what the Kubernetes API says into plain words: why a
// request was refused, which RBAC grant is missing, and which object a
// reference means.
package advice

// Grant is one RBAC permission. An empty namespace means the whole cluster.
type Grant struct {
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
}

// Parts words the grant in two halves, for displays that style them apart:
// what may be done, and where. The second starts with a space.
func (g Grant) Parts() (what, where string) {
	what = g.Verb + " " + g.Resource
	if g.Namespace == "" {
		return what + around(".", g.Group, "") + around("/", g.Subresource, ""), " cluster-wide"
	}
	return what + around("/", g.Subresource, "") + around(" (", g.Group, ")"), " in namespace " + g.Namespace
}

// String words the whole grant. That of no grant is empty.
func (g Grant) String() string {
	if g == (Grant{}) {
		return ""
	}
	what, where := g.Parts()
	return what + where
}

// around wraps text, unless it is empty.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}
