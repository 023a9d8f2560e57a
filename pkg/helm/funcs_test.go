package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// bothEngines runs templates with this package's executor and with Helm's engine. A failure reads as "fails".
func bothEngines(t *testing.T, text string, values func() map[string]any) (ours, helms string) {
	t.Helper()
	newChart := func() *chart.Chart {
		return &chart.Chart{
			Metadata:  &chart.Metadata{Name: "web", Version: "1.0.0"},
			Templates: []*common.File{{Name: "templates/a.yaml", Data: []byte(text)}},
		}
	}
	ours, helms = "fails", "fails"
	if files, err := engine.Render(newChart(), common.Values{"Values": values()}); err == nil {
		helms = files["web/templates/a.yaml"]
	}
	e := execution{loaded: new(loaded)}
	if files, err := e.run(newChart(), common.Values{"Values": values()}); err == nil {
		ours = files[0].text
	}
	return ours, helms
}

func noValues() map[string]any { return map[string]any{} }

// arguments gives a value of each kind that templates meet, and some that are odd.
func arguments() map[string]any {
	return map[string]any{
		"empty": "", "word": "a:b", "yaml": "a: [1, on]", "json": `[{"a": 10000000}]`, "toml": "a = 1", "long": strings.Repeat("é", 40),
		"zero": 0, "three": 3, "negative": -2, "float": 1.5, "bool": true, "null": nil,
		"list": []any{"10.0.0.1", "b"}, "ips": []any{"::1"}, "numbers": []any{1}, "dict": map[string]any{"a": map[string]any{"b": nil}},
	}
}

// The results of these change with the run or the time zone in Helm, so only their failures are compared.
var changing = regexp.MustCompile(`^(rand.*|gen.*|uuidv4|shuffle|now|ago|toDate|mustToDate|(html)?[dD]ate(InZone|_in_zone)?|bcrypt|htpasswd|encryptAES)$`)

// These are slow in Helm, or need a cluster. Other tests have them.
var apart = regexp.MustCompile(`^(gen.*|derivePassword|bcrypt|htpasswd|lookup)$`)

// calls writes a call for each choice of arguments. It takes all choices of up to two, and an even sample of more.
func calls(name string, arity int) (texts []string) {
	names := slices.Sorted(maps.Keys(arguments()))
	count := 1
	for range arity {
		count *= len(names)
	}
	for choice := 0; choice < count; choice += count/300 | 1 {
		words := []string{name}
		for i, rest := 0, choice; i < arity; i, rest = i+1, rest/len(names) {
			words = append(words, ".Values."+names[rest%len(names)])
		}
		texts = append(texts, `{{ printf "%#v" (`+strings.Join(words, " ")+`) }}`)
	}
	return texts
}

func TestEveryFunctionAgreesWithHelm(t *testing.T) {
	originals, funcs := sprig.TxtFuncMap(), maps.Clone(sharedFuncs())
	maps.Copy(funcs, new(random).funcs())
	maps.Copy(funcs, new(execution).funcs())
	for name := range originals {
		if _, found := funcs[name]; !found {
			funcs[name] = originals[name]
		}
	}
	for name, function := range funcs {
		// A wrong count of arguments fails only when it runs, and an unknown name when it is parsed.
		if ours, helms := bothEngines(t, "{{ if false }}{{ "+name+" }}{{ end }}", noValues); ours != helms {
			t.Errorf("is %s defined? Got %q, want %q", name, ours, helms)
		}
		if apart.MatchString(name) {
			continue
		}
		texts := calls(name, reflect.TypeOf(function).NumIn())
		if original := originals[name]; original != nil && reflect.ValueOf(original).Pointer() == reflect.ValueOf(function).Pointer() {
			// It is sprig's own, so a few calls show whether Helm has another.
			texts = texts[:min(len(texts), 8)]
		}
		for _, text := range texts {
			ours, helms := bothEngines(t, text, arguments)
			if ours != helms && (!changing.MatchString(name) || ours == "fails" || helms == "fails") {
				t.Errorf("%s: got %s, want %s", text, ours, helms)
			}
		}
	}
}

func TestTemplatesAgreeWithHelm(t *testing.T) {
	const nested = `{{ define "a" }}{{ if gt . 1 }}{{ include %q (sub . 1) }}{{ end }}{{ end }}{{ define "b" }}{{ include "a" . }}{{ end }}{{ include "a" %d }}ok`
	for _, text := range []string{
		fmt.Sprintf(nested, "a", 1001), fmt.Sprintf(nested, "a", 1002), fmt.Sprintf(nested, "b", 1001), fmt.Sprintf(nested, "b", 1002),
		`{{ include "web/templates/a.yaml" . }}`, `{{ template "absent" }}`, `{{ include "" . }}`,
		`{{ define "a" }}{{ end }}{{ include "a" . }}|{{ tpl "{{ define \"a\" }}x{{ end }}" . }}|{{ include "a" . }}`,
		`{{ define "a" }}x{{ end }}{{ tpl "{{ define \"a\" }}{{ end }}{{ include \"a\" . }}" . }}`,
		`{{ define "tpl" }}x{{ end }}{{ tpl "{{ include \"tpl\" . }}" . }}{{ tpl "{{ template \"tpl\" . }}" . }}`,
		`{{ define "a" }}{{ .absent }}{{ end }}{{ include "a" . | len }} {{ .Template }} {{ tpl "{{ .Template.Name }}" . }}`,
		`{{ htpasswd "a:b" "c" }} {{ bcrypt (repeat 73 "a") }} {{ genPrivateKey "other" }} {{ now | durationRound }} {{ now | dateModify "-3h" | ago }}`,
		`{{ range $i := until 3 }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $i }}{{ end }}`,
	} {
		if ours, helms := bothEngines(t, text, noValues); ours != helms {
			t.Errorf("%s: got %s, want %s", text, ours, helms)
		}
	}
}

func TestCertificateArgumentsAreJudgedAsInHelm(t *testing.T) {
	ca, err := callForCertificate(sprig.TxtFuncMap()["genCAWithKey"], "ca", 1, standInKeyPEM())
	if err != nil {
		t.Fatal(err)
	}
	values := func() map[string]any {
		return map[string]any{"cert": base64.StdEncoding.EncodeToString([]byte(ca.Cert)), "key": ca.Key}
	}
	const given = `{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "ca" 1 $key }}`
	for call, works := range map[string]bool{
		`genCA "a" 1`: true, `genCA "a" "1"`: false, `genCAWithKey "a" 1 "no key"`: false,
		`genSelfSignedCert "a" (list "web.shop.svc") nil 1`:                                           false,
		`genSelfSignedCertWithKey "a" (list "10.0.0.1") (list "b") 1 $key`:                            true,
		`genSelfSignedCertWithKey "a" nil (list 1) 1 $key`:                                            false,
		`genSelfSignedCertWithKey "a" nil (list "é") 1 $key`:                                          false,
		`genSelfSignedCertWithKey "a" nil (splitList "," "a,b") 1 $key`:                               false,
		`genSignedCert "a" nil nil 1 (dict "Cert" $ca.Cert "Key" $ca.Key)`:                            false,
		`genSignedCertWithKey "a" nil nil 1 $ca "no key"`:                                             false,
		`genSignedCertWithKey "a" nil nil 1 (deepCopy $ca) .Values.key`:                               true,
		`genSignedCertWithKey "a" nil nil 1 (buildCustomCert .Values.cert (b64enc .Values.key)) $key`: true,
		`buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)`:                                          true,
		`buildCustomCert $ca.Cert $ca.Key`:                                                            false,
	} {
		ours, helms := bothEngines(t, given+"{{ ("+call+").Cert | trunc 10 }}", values)
		if ours != helms || (ours != "fails") != works {
			t.Errorf("%s: got %s; Helm gives %s", call, ours, helms)
		}
	}
}
