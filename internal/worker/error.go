package worker

// Cause is why a job was stopped.
type Cause string

// The causes. Each reads as the end of a message.
const (
	OutOfTime   Cause = "it takes too much time"
	OutOfMemory Cause = "it takes too much memory"
	TooDeep     Cause = "it nests too deeply"
	Crashed     Cause = "it crashes"
)

// Error says that a job gave no output because of its input.
type Error struct {
	Cause Cause
	// Step is the last [Step] that the job took.
	Step string
	// Detail is the panic or the exit status behind [Crashed]. It may quote the input.
	Detail string
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return string(e.Cause)
	}
	return string(e.Cause) + ": " + e.Detail
}
