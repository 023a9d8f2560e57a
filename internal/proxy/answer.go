package proxy

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// answer is a response of the server, read whole.
type answer struct {
	code   int
	header http.Header
	body   []byte
}

func readAnswer(response *http.Response) (*answer, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return &answer{response.StatusCode, response.Header, body}, err
}

func (a *answer) reader() io.ReadCloser { return io.NopCloser(bytes.NewReader(a.body)) }

// err returns the error that the answer is, or nil.
func (a *answer) err() error {
	if a.code < http.StatusMultipleChoices {
		return nil
	}
	var status metav1.Status
	if json.Unmarshal(a.body, &status) == nil && status.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewGenericServerResponse(a.code, "", schema.GroupResource{}, "", "", 0, false)
}

func (a *answer) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.code)
	_, _ = w.Write(a.body) // a child that has gone needs no answer
}

func statusAnswer(status metav1.Status) *answer {
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status)
	return &answer{int(status.Code), http.Header{"Content-Type": {"application/json"}}, body}
}

// refuse answers as the API server would, so that kubectl prints the message.
func refuse(w http.ResponseWriter, code int32, message string) {
	statusAnswer(metav1.Status{Status: metav1.StatusFailure, Code: code, Message: message}).write(w)
}

// fail passes on an error of the server, or of the way there.
func (p *proxy) fail(w http.ResponseWriter, r *request, err error) {
	if r.Context().Err() != nil {
		return // the child hung up, as it does to end a watch
	}
	if api := apierrors.APIStatus(nil); errors.As(err, &api) {
		p.note(r, err)
		statusAnswer(api.Status()).write(w)
		return
	}
	p.mu.Lock()
	p.outcome.Unreached = true
	p.mu.Unlock()
	p.note(r, err)
	refuse(w, http.StatusBadGateway, err.Error())
}
