package advice

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind names a kind of API error. Kinds are stable.
type Kind string

// Advice explains one error. Summary and Suggestion name fields and objects,
// never values. Raw is the error as it came, which may quote values.
type Advice struct {
	Kind       Kind     `json:"kind"`
	Summary    string   `json:"summary"`
	Suggestion string   `json:"suggestion,omitempty"`
	Fields     []string `json:"fields,omitempty"`
	// Grant is the permission that an RBAC denial lacks.
	Grant Grant  `json:"grant,omitzero"`
	Raw   string `json:"raw"`
}

// Options say what the person who reads the advice can do.
type Options struct {
	// NoApply is set where objects can only be created, so applying is no way out.
	NoApply bool
}

// Explain puts an error of the API server, or of the way there, into plain
// words. It goes by the status's reason and causes where err holds a status,
// and else by the text. An error that it does not know has the kind [Other],
// and its own text as the summary.
func Explain(err error, options Options) Advice {
	// A refused patch quotes the whole object, in which any words may stand.
	p := problem{text: quotedValue().ReplaceAllString(err.Error(), "Invalid value")}
	if api := apierrors.APIStatus(nil); errors.As(err, &api) {
		p.status = api.Status()
	}
	for _, rule := range compiledRules() {
		found, ok := rule.match(p)
		if !ok {
			continue
		}
		a := Advice{Kind: rule.kind, Raw: err.Error(), Fields: p.fields(rule)}
		if rule.kind == Forbidden {
			a.Grant = grantIn(p.text)
			found = a.Grant.String()
		} else if rule.kind == AlreadyExists && options.NoApply {
			rule.suggestion = "Choose another name, or leave this object out if it is the one that you wanted."
		}
		words := strings.NewReplacer("{name}", around(" ", found, ""), "{grant}", around(": ", found, ""),
			"{fields}", around(": ", strings.Join(a.Fields, ", "), ""))
		a.Summary, a.Suggestion = words.Replace(rule.summary), words.Replace(rule.suggestion)
		return a
	}
	return Advice{Kind: Other, Summary: err.Error(), Raw: err.Error()}
}

type problem struct {
	text   string
	status metav1.Status // zero if only the text is known
}

func (p problem) causes() []metav1.StatusCause {
	if p.status.Details == nil {
		return nil
	}
	return p.status.Details.Causes
}

// fields lists the fields that the rule is about.
func (p problem) fields(r rule) []string {
	if r.cause == "" && r.fieldText == nil {
		return nil
	}
	var fields []string
	for _, cause := range p.causes() {
		if !slices.Contains([]string{"", "<nil>", "patch"}, cause.Field) && (cause.Type == r.cause || r.text.MatchString(cause.Message)) {
			fields = append(fields, strings.TrimPrefix(cause.Field, "."))
		}
	}
	if fields == nil && r.fieldText != nil {
		for _, found := range r.fieldText.FindAllStringSubmatch(p.text, -1) {
			fields = append(fields, strings.Join(found[1:], ""))
		}
	}
	return slices.Compact(fields)
}

// rule recognises one kind of error.
type rule struct {
	kind Kind
	// A status matches by its cause or reason alone if the rule names one. The
	// text decides between errors that share both, and where there is no status.
	cause  metav1.CauseType
	reason metav1.StatusReason
	// only keeps the text from matching a status with another reason, whose message may quote anything.
	only metav1.StatusReason
	// text's group, if any, is {name}. fieldText's groups find {fields} where there are no causes.
	text, fieldText     *regexp.Regexp
	summary, suggestion string
}

func (r rule) match(p problem) (name string, ok bool) {
	if r.only != "" && p.status.Reason != "" && p.status.Reason != r.only {
		return "", false
	}
	if found := r.text.FindStringSubmatch(p.text); found != nil {
		if r.cause == "" || len(p.causes()) == 0 {
			return strings.Join(found[1:], ""), true
		}
	}
	hasCause := slices.ContainsFunc(p.causes(), func(c metav1.StatusCause) bool { return c.Type == r.cause })
	return "", r.cause != "" && hasCause || r.reason != "" && r.reason == p.status.Reason
}

var compiledRules = sync.OnceValue(rules)

var quotedValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Invalid value: "(?:[^"\\]|\\.)*"`) })

var denial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`cannot (\S+) resource "([^"/]*)/?([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]*)")?`)
})

// grantIn reads the authorizer's message, which is the only place that names the verb.
func grantIn(text string) Grant {
	found := denial().FindStringSubmatch(text)
	if found == nil {
		return Grant{}
	}
	return Grant{Verb: found[1], Resource: found[2], Subresource: found[3], Group: found[4], Namespace: found[5]}
}
