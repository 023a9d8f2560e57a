package settings

import (
	"errors"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

func (s *Settings) readSilence(list manifest.Document) error {
	if !list.IsList() {
		return fault(list, "silence takes a list")
	}
	var errs []error
	for _, item := range list.Items() {
		silence, err := readRule(item)
		s.rules, errs = append(s.rules, rule{silence, item.Position()}), append(errs, err)
		if !slices.Contains(lossCodes(), string(silence.Code)) {
			s.Silence = append(s.Silence, silence)
		}
	}
	return errors.Join(errs...)
}

func readRule(item manifest.Document) (finding.Silence, error) {
	text := func(key string) string { return item.Field(key).Text() }
	rule := finding.Silence{Code: finding.Code(text("code")), Object: text("object"), File: text("file"), Field: text("field"), Cluster: text("cluster")}
	entries, err := entriesOf(item, []string{"code", "object", "file", "field", "cluster", "reason"})
	for _, entry := range entries {
		// An empty pattern would match everything.
		if value := entry.Value.Text(); value == "" || entry.Key.Text() != "reason" && entry.Key.Text() != "field" && !doublestar.ValidatePattern(value) {
			err = errors.Join(err, fault(entry.Value, "%s takes one text or pattern", entry.Key.Text()))
		}
	}
	switch {
	case err != nil:
		return rule, err
	case rule.Code == "" || text("reason") == "":
		return rule, fault(item, "say which finding to silence with code, and why with reason")
	case rule.Object == "" && rule.File == "":
		return rule, fault(item, "say where to silence it, with object or file")
	case rule.Code == "data-loss":
		return rule, fault(item, "a loss cannot be silenced; name it under accept-loss, which keeps it in view")
	}
	return rule, nil
}
