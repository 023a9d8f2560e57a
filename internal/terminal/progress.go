package terminal

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const redrawEvery = 100 * time.Millisecond

// Progress is one line that is rewritten in place. It is safe for concurrent use.
type Progress struct {
	mu    sync.Mutex
	w     io.Writer // nil unless a terminal
	drawn time.Time
	shown bool
}

// NewProgress shows progress on w if that is a terminal, and nowhere otherwise.
func NewProgress(w io.Writer) *Progress {
	if !Is(w) {
		w = nil
	}
	return &Progress{w: w, drawn: time.Now()}
}

// Printf replaces the line. Work that ends within a moment shows none.
func (p *Progress) Printf(format string, args ...any) {
	if p.w == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.drawn) >= redrawEvery {
		p.drawn, p.shown = time.Now(), true
		// Wrapping is off while the line is drawn, so that a long one can be erased.
		_, _ = fmt.Fprint(p.w, "\r\x1b[K\x1b[?7l", Escape(fmt.Sprintf(format, args...)), "\x1b[?7h")
	}
}

// Clear erases the line.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *Progress) erase() {
	if p.shown {
		p.shown = false
		_, _ = fmt.Fprint(p.w, "\r\x1b[K")
	}
}

// Around returns a writer that erases the line before it writes, for results
// that may go to the same terminal.
func (p *Progress) Around(w io.Writer) io.Writer { return around{p, w} }

type around struct {
	progress *Progress
	w        io.Writer
}

func (a around) Write(data []byte) (int, error) {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.erase()
	return a.w.Write(data)
}
