package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"sync"

	"go.yaml.in/yaml/v4"
)

// Chunk is the text of one document of a stream, not yet parsed.
type Chunk struct {
	File string
	// Line is the number of lines before it.
	Line int
	Data []byte
}

// Split cuts a stream into documents without parsing them, so that they can be
// parsed side by side, and a fault in one does not hide the next. It cuts at
// --- lines, and between JSON objects that start on lines of their own.
// A List in block style that is past [MaxEntries] is cut into its items.
// After an error, which for a document past a limit is an [*Error], it ends.
func Split(file string, r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for whole, err := range cutDocuments(file, r) {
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
		return len(rest) == 0 || rest[0] <= ' '
	}
	if len(line) == 0 || line[0] != '{' {
		return false
	}
	before = bytes.TrimSpace(bytes.TrimPrefix(before, []byte("\ufeff")))
	return bytes.HasPrefix(before, []byte("{")) && bytes.HasSuffix(before, []byte("}"))
}

// Parse is like the function [Parse], with positions in the whole stream.
func (c Chunk) Parse() ([]Document, error) {
	docs, err := parse(c.File, c.Data, nil)
	if c.Line == 0 {
		return docs, err
	}
	for _, doc := range docs {
		shift(doc.Root, c.Line)
	}
	if located, ok := errors.AsType[*Error](err); ok {
		located.Position.Line = max(located.Position.Line, 1) + c.Line
	}
	return docs, err
}

func shift(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		shift(child, lines)
	}
}
