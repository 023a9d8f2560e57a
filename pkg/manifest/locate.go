package manifest

import "slices"

// Field returns the part below a chain of keys. If there is none, the result is null.
func (d Document) Field(keys ...string) Document {
	entry, depth := d.Find(Keys(keys...))
	if depth < len(keys) {
		return Document{File: d.File}
	}
	return entry.Value
}

// Find follows a path as far as the document has it, and says how many steps
// that was. The key of a list item, and of the document itself, is its value.
func (d Document) Find(path Path) (entry Entry, depth int) {
	entry = Entry{d, d}
	for _, step := range path {
		next, ok := entry.Value.child(step)
		if !ok {
			break
		}
		entry = next
		depth++
	}
	return entry, depth
}

func (d Document) child(step Step) (Entry, bool) {
	if step.InList {
		if !d.IsList() || step.Index < 0 || step.Index >= len(d.Root.Content) {
			return Entry{}, false
		}
		item := d.at(d.Root.Content[step.Index])
		return Entry{item, item}, true
	}
	if !d.IsMap() {
		return Entry{}, false
	}
	// A key that is written in the mapping itself wins over a merged one.
	content, merges := d.Root.Content, false
	for i := len(content) - 2; i >= 0; i -= 2 {
		if key := d.at(content[i]); isMergeKey(content[i]) {
			merges = true
		} else if key.Text() == step.Key {
			return Entry{key, d.at(content[i+1])}, true
		}
	}
	if !merges {
		return Entry{}, false
	}
	for _, entry := range slices.Backward(d.Entries()) {
		if entry.Key.Text() == step.Key {
			return entry, true
		}
	}
	return Entry{}, false
}

// Locate says where a field is written: at its value if that is a scalar, else
// at its key. For an absent field it gives the nearest key above it.
func (d Document) Locate(path Path) Position {
	entry, depth := d.Find(path)
	if depth == len(path) && entry.Value.Text() != "" {
		return entry.Value.Position()
	}
	return entry.Key.Position()
}

// LocateKey is like [Document.Locate], but always points at the key.
func (d Document) LocateKey(path Path) Position {
	entry, _ := d.Find(path)
	return entry.Key.Position()
}
