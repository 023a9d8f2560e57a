package worker

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/keelson/keelson/pkg/manifest"
)

// Object is a [manifest.Object] on its way to or from a worker. Gob's own encoding
// of such data is slow, and does not tell an empty list from a missing one.
type Object manifest.Object

// GobEncode implements [encoding/gob.GobEncoder].
func (o Object) GobEncode() ([]byte, error) { return appendFields(nil, o) }

// GobDecode implements [encoding/gob.GobDecoder].
func (o *Object) GobDecode(data []byte) error {
	*o = newDecoder(data).fields()
	return nil
}

// Objects is like a list of [Object].
type Objects []manifest.Object

// GobEncode implements [encoding/gob.GobEncoder].
func (o Objects) GobEncode() (data []byte, err error) {
	for _, object := range o {
		if data, err = appendFields(data, object); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// GobDecode implements [encoding/gob.GobDecoder].
func (o *Objects) GobDecode(data []byte) error {
	*o = nil
	for d := newDecoder(data); len(d.data) > 0; {
		*o = append(*o, d.fields())
	}
	return nil
}

// Each value starts with one of these.
const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagInteger
	tagFloat
	tagText
	tagList
	tagFields
)

func appendValue(data []byte, value any) (_ []byte, err error) {
	switch value := value.(type) {
	case nil:
		return append(data, tagNull), nil
	case bool:
		if value {
			return append(data, tagTrue), nil
		}
		return append(data, tagFalse), nil
	case int64:
		return binary.AppendUvarint(append(data, tagInteger), uint64(value)), nil
	case float64:
		return binary.AppendUvarint(append(data, tagFloat), math.Float64bits(value)), nil
	case string:
		return appendText(append(data, tagText), value), nil
	case []any:
		data = appendSize(append(data, tagList), len(value), value == nil)
		for _, item := range value {
			if data, err = appendValue(data, item); err != nil {
				return nil, err
			}
		}
		return data, nil
	case manifest.Object:
		return appendFields(append(data, tagFields), value)
	case map[string]any:
		return appendFields(append(data, tagFields), value)
	default:
		return nil, fmt.Errorf("an object cannot hold a %T", value)
	}
}

// appendSize keeps zero for a nil list or mapping.
func appendSize(data []byte, size int, isNil bool) []byte {
	if isNil {
		return append(data, 0)
	}
	return binary.AppendUvarint(data, uint64(size)+1)
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func appendFields(data []byte, fields map[string]any) (_ []byte, err error) {
	data = appendSize(data, len(fields), fields == nil)
	for key, value := range fields {
		if data, err = appendValue(appendText(data, key), value); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// decoder trusts its data, which gob hands over only when it is whole.
type decoder struct {
	// data is what is left to read.
	data []byte
	// all is a copy of the whole, which the strings share.
	all string
}

func newDecoder(data []byte) *decoder { return &decoder{data, string(data)} }

func (d *decoder) number() uint64 {
	number, size := binary.Uvarint(d.data)
	d.data = d.data[size:]
	return number
}

func (d *decoder) text() string {
	size := int(d.number())
	start := len(d.all) - len(d.data)
	d.data = d.data[size:]
	return d.all[start : start+size]
}

func (d *decoder) value() any {
	switch byte(d.number()) {
	case tagFalse:
		return false
	case tagTrue:
		return true
	case tagInteger:
		return int64(d.number())
	case tagFloat:
		return math.Float64frombits(d.number())
	case tagText:
		return d.text()
	case tagList:
		return d.list()
	case tagFields:
		return d.fields()
	default:
		return nil
	}
}

func (d *decoder) list() []any {
	size := d.number()
	if size == 0 {
		return nil
	}
	items := make([]any, size-1)
	for i := range items {
		items[i] = d.value()
	}
	return items
}

func (d *decoder) fields() map[string]any {
	size := d.number()
	if size == 0 {
		return nil
	}
	fields := make(map[string]any, size-1)
	for range size - 1 {
		key := d.text()
		fields[key] = d.value()
	}
	return fields
}
