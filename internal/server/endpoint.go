package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/server/live"
)

// endpoint answers a request with a value that is sent as JSON.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if value, err := e(r); err != nil {
		fail(w, err)
	} else {
		send(w, http.StatusOK, value)
	}
}

func send(w http.ResponseWriter, status int, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		fail(w, refusal(http.StatusInternalServerError, "the answer cannot be written as JSON: %v", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // it fails only if the client has gone
}

func refusal(status int, format string, args ...any) *live.Error {
	return &live.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func fail(w http.ResponseWriter, err error) {
	known, ok := errors.AsType[*live.Error](err)
	switch {
	case ok:
	case errors.Is(err, board.ErrNotFound):
		known = refusal(http.StatusNotFound, "%v", err)
	default:
		known = refusal(http.StatusInternalServerError, "%v", err)
	}
	send(w, known.Status, known)
}

// decode reads a body that is one JSON value without unknown fields.
func decode[T any](r *http.Request, limit int64) (value T, err error) {
	data, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if int64(len(data)) > limit {
		return value, refusal(http.StatusRequestEntityTooLarge, "the body is larger than %d KiB", limit>>10)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err == nil {
		err = decoder.Decode(&value)
	}
	if err != nil {
		return value, refusal(http.StatusBadRequest, "the body is not a valid request: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return value, refusal(http.StatusBadRequest, "the body has more than one JSON value")
	}
	return value, nil
}

// number reads a query parameter that is a count.
func number(r *http.Request, name string, absent int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, refusal(http.StatusBadRequest, "%s must be a whole number, 0 or more", name)
	}
	return int(n), nil
}
