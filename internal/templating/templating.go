// Package templating has what the Go templates of Helm charts and of ResourceSets have in common.
package templating

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/template"
)

// Execute runs a template, and stops one that writes more than limit bytes or goes on writing after ctx ends.
func Execute(ctx context.Context, t *template.Template, data any, limit int) (string, error) {
	out := limitedText{ctx: ctx, limit: limit}
	err := cmp.Or(ctx.Err(), t.Execute(&out, data))
	return out.text.String(), err
}

type limitedText struct {
	ctx   context.Context
	limit int
	text  strings.Builder
}

func (l *limitedText) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > l.limit {
		return 0, fmt.Errorf("it gives more than %d MiB of text", l.limit>>20)
	}
	l.text.Write(data)
	return len(data), l.ctx.Err()
}
