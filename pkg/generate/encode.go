package generate

// AppendYAML appends the objects as a YAML stream, each after a --- line and with its keys sorted.
func (r *Result) AppendYAML(buf []byte) []byte {
	for _, o := range r.Objects {
		buf = r.generator.encoder.Append(append(buf, "---\n"...), map[string]any(o.Object))
	}
	return buf
}
