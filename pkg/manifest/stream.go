package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"sync"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Split cuts a stream into documents as kubectl does, without parsing them, so
// that they can be parsed side by side, and a fault in one does not hide the next.
// It cuts at --- lines, and between the values of a stream that starts as JSON.
// A List in block style that is past [MaxEntries] is cut into its items.
// After an error, which for a document past a limit is an [*Error], it ends.
func Split(file string, r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for whole, err := range cutValues(file, transform.NewReader(r, encoding.BOMOverride(encoding.UTF8.NewDecoder()))) {
			if err != nil {
				yield(whole, err)
				return
			}
			chunks := []Chunk{whole}
			if len(whole.Data) <= MaxDocumentBytes && whole.checkLimits() != nil {
				chunks = whole.cutItems()
			}
			for _, chunk := range chunks {
				if err := chunk.checkLimits(); !yield(chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

// cutValues is like cutDocuments, and gives each value of a JSON stream on its own.
func cutValues(file string, r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		var stream jsonStream
		var open Chunk // YAML runs to the next separator, also where it looks like JSON objects
		for whole, err := range cutDocuments(file, r) {
			if open.Data != nil && err == nil && !whole.hasSeparator() && len(open.Data) <= MaxDocumentBytes {
				open.Data = append(open.Data, whole.Data...)
				continue
			}
			if open.Data != nil && !yield(open, nil) {
				return
			}
			open = Chunk{}
			if err != nil {
				yield(whole, err)
				return
			}
			for _, chunk := range stream.cut(whole) {
				if stream.isYAML && !chunk.isJSON && !chunk.hasSeparator() {
					open = chunk
				} else if !yield(chunk, nil) {
					return
				}
			}
		}
		if open.Data != nil {
			yield(open, nil)
		}
	}
}

func (c Chunk) hasSeparator() bool { return bytes.HasPrefix(c.Data, []byte("---")) }

// jsonStream mirrors the YAMLOrJSONDecoder of k8s.io/apimachinery. A stream that
// starts with { is JSON. It may turn into YAML after its first value, but not after the second.
type jsonStream struct {
	started, isYAML bool
	values          int
	// gap is the white space after the last value.
	gap Chunk
}

// cut gives the JSON values at the start of a chunk, and then what is left of it.
func (s *jsonStream) cut(c Chunk) (chunks []Chunk) {
	if !s.started {
		s.started, s.isYAML = true, !bytes.HasPrefix(bytes.TrimSpace(c.Data), []byte("{"))
	}
	if s.isYAML || c.checkLimits() != nil {
		return []Chunk{c}
	}
	values := json.NewDecoder(bytes.NewReader(c.Data))
	for taken := 0; values.Decode(new(json.RawMessage)) == nil; taken = int(values.InputOffset()) {
		var value Chunk
		value, c = c.cutAt(int(values.InputOffset()) - taken)
		value.isJSON = true
		chunks = append(chunks, value)
		s.values++
	}
	switch {
	case len(bytes.TrimSpace(c.Data)) == 0:
		s.gap = c
		return chunks
	case s.values > 1:
		c.isJSON, s.isYAML = true, c.hasSeparator() // kubectl stops at this error; the documents after it are still checked
	case c.hasSeparator():
		s.isYAML = true
		if gap := s.gap.withoutBlankStart(); !gap.decodes() {
			chunks = append(chunks, gap)
		}
	default:
		c = c.withoutBlankStart()
		s.isYAML = c.decodes() // a broken JSON object costs only itself
	}
	return append(chunks, c)
}

// withoutBlankStart drops white space up to the next line, as kubectl does when it turns to YAML.
func (c Chunk) withoutBlankStart() Chunk {
	line, _, _ := bytes.Cut(c.Data, []byte("\n"))
	blank := len(line) - len(bytes.TrimLeftFunc(line, unicode.IsSpace))
	if blank == len(line) {
		blank = min(blank+1, len(c.Data))
	}
	_, rest := c.cutAt(blank)
	return rest
}

func (c Chunk) decodes() bool {
	_, err := c.decode()
	return err == nil
}

// cutAt gives the first n bytes of a chunk, and the rest.
func (c Chunk) cutAt(n int) (head, rest Chunk) {
	head, rest = c, c
	head.Data, rest.Data = c.Data[:n], c.Data[n:]
	if lines := bytes.Count(head.Data, []byte("\n")); lines > 0 {
		rest.Line, rest.column = c.Line+lines, 0
	}
	rest.column += utf8.RuneCount(head.Data[bytes.LastIndexByte(head.Data, '\n')+1:])
	return head, rest
}

// cutBuffer is used again, as it is larger than most files.
type cutBuffer struct {
	lines bufio.Reader
	text  []byte
}

var cutBuffers = sync.Pool{New: func() any { return new(cutBuffer) }}

// cutDocuments ends with the first document that is larger than [MaxDocumentBytes], of which it yields the start.
func cutDocuments(file string, r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		buffers := cutBuffers.Get().(*cutBuffer)
		lines, text := &buffers.lines, buffers.text[:0]
		lines.Reset(r)
		defer func() {
			lines.Reset(nil)
			buffers.text = text
			cutBuffers.Put(buffers)
		}()
		chunk, count := Chunk{File: file}, 0
		emit := func() bool {
			chunk.Data = bytes.Clone(text)
			return yield(chunk, nil)
		}
		for atStart := true; ; {
			part, err := lines.ReadSlice('\n')
			if atStart && len(text) > 0 && startsDocument(part, text) {
				if !emit() {
					return
				}
				chunk.Line, text = count, text[:0]
			}
			text = append(text, part...)
			switch atStart = err == nil; {
			case errors.Is(err, io.EOF), len(text) > MaxDocumentBytes:
				emit()
				return
			case atStart:
				count++
			case !errors.Is(err, bufio.ErrBufferFull):
				yield(chunk, err)
				return
			}
		}
	}
}

func startsDocument(line, before []byte) bool {
	if rest, ok := bytes.CutPrefix(line, []byte("---")); ok {
		return len(rest) == 0 || rest[0] <= ' ' || isSeparatorLine(line)
	}
	if len(line) == 0 || line[0] != '{' {
		return false
	}
	before = bytes.TrimSpace(bytes.TrimPrefix(before, []byte("\ufeff")))
	return bytes.HasPrefix(before, []byte("{")) && bytes.HasSuffix(before, []byte("}"))
}
