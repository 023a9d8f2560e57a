package validate

import (
	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// Replace says why the server would refuse to replace a live object with next,
// which is whole: unlike [Validator.Update], it merges nothing. Faults that
// the live object has already are left out, so every problem is due to the
// difference. The messages name fields by their full paths, and no values.
func (v *Validator) Replace(live, next manifest.Object, crds *schema.CRDs) Problems {
	return v.run(next, crds, func(r *rules, next manifest.Object) (Problems, error) {
		answer, err := r.server.Update(live, next)
		if err != nil || len(answer.Errors) == 0 {
			return nil, err
		}
		unchanged, err := r.server.Update(live, live)
		known := errorSet(unchanged.Errors)
		var problems Problems
		for _, fault := range answer.Errors {
			if !known[keyOfError(fault)] && !isSkipNotice(fault) && len(problems) < apiserver.MaxErrors {
				detail := firstLine(fault.Detail)
				if detail == "" {
					detail = fault.Type.String()
				} else if isRedacted(fault) {
					detail = "must be JSON"
				}
				problems = append(problems, refusal(InvalidUpdate, locate(fault.Field, nil, next, r.shape), fault.Field+": "+detail, ""))
			}
		}
		return problems, err
	})
}
