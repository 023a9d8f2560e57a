package worker

import "time"

// greeting is the line with which a worker takes over its stdout. Packages that
// were initialised earlier may have printed before it.
const greeting = "keelson worker"

// request goes to a worker's stdin. It starts a job, or answers its question.
type request[In, Answer any] struct {
	Input  In
	Bounds bounds
	// Alone gives the job a worker of its own, which reports each step as it is taken.
	Alone  bool
	Answer Answer
}

// bounds are the [Limits] of one attempt.
type bounds struct {
	CPU    time.Duration
	Memory int64
	// Suspects are the steps of a [History].
	Suspects []string
}

// response comes from a worker's stdout. It ends a job, unless it asks a question.
type response[Out, Question any] struct {
	Output   Out
	Reusable bool
	Asks     bool
	Question Question
}

// A note is a line of a worker's stderr, with the time spent, the step, the cause and the detail.
const (
	notePrefix = "keelson worker note: "
	noteFormat = notePrefix + "%d %q %q %q"
)

// note says how far a job has come, and why it was stopped if it has a Cause.
type note struct {
	Stop  Error
	Spent time.Duration
}
