package worker

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
)

// serve makes this process a worker, and never returns.
func serve[In, Out, Question, Answer any](work func(In, func(Question) Answer) Out) {
	s := &server[In, Out, Question, Answer]{stdout: os.Stdout, requests: make(chan request[In, Answer])}
	s.responses = gob.NewEncoder(&s.encoded)
	watchdog.open(os.Stderr)

	// Libraries print remarks that may quote secrets.
	nowhere, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // writing to a nil file only fails
	os.Stdout, os.Stderr = nowhere, nowhere
	log.SetOutput(io.Discard)
	// A terminal interrupts the parent too, which decides what follows.
	signal.Ignore(os.Interrupt)
	debug.SetGCPercent(gcPercent)
	fmt.Fprintln(s.stdout, greeting)

	go func() {
		for job := range s.requests {
			s.run(job, work)
		}
	}()
	// Reading goes on during a job, as the end of stdin is the end of the parent.
	for stdin := gob.NewDecoder(os.Stdin); ; {
		var next request[In, Answer]
		if stdin.Decode(&next) != nil {
			os.Exit(1)
		}
		s.requests <- next
	}
}

// gcPercent lets the heap grow fivefold between collections, as most of it is short-lived.
const gcPercent = 400

// mostKept is how many bytes a worker may keep between jobs. Past that it is
// replaced, so the caches of a job need no bound of their own.
const mostKept = 128 << 20

type server[In, Out, Question, Answer any] struct {
	requests  chan request[In, Answer]
	responses *gob.Encoder
	encoded   bytes.Buffer
	stdout    io.Writer
}

func (s *server[In, Out, Question, Answer]) run(job request[In, Answer], work func(In, func(Question) Answer) Out) {
	defer func() {
		if cause := recover(); cause != nil {
			watchdog.crash(fmt.Sprint(cause))
		}
	}()
	watchdog.start(job.Bounds, job.Alone)
	out := work(job.Input, s.ask)
	s.encode(response[Out, Question]{Output: out, Reusable: !job.Alone && liveMemory() < mostKept})
	watchdog.finish()
	s.flush()
}

func (s *server[In, Out, Question, Answer]) ask(question Question) Answer {
	s.encode(response[Out, Question]{Asks: true, Question: question})
	s.flush()
	return (<-s.requests).Answer
}

func (s *server[In, Out, Question, Answer]) encode(r response[Out, Question]) {
	if err := s.responses.Encode(r); err != nil {
		watchdog.crash(err.Error())
	}
}

func (s *server[In, Out, Question, Answer]) flush() {
	_, _ = s.encoded.WriteTo(s.stdout) // if the parent has gone, so has stdin
}
