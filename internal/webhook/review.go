package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
)

const (
	// maxReviewBytes has room for two objects of the API server's largest request, 3 MiB.
	maxReviewBytes = 8 << 20
	// reviewTimeout is below the shipped registration's, so that the user learns of it.
	reviewTimeout = 2 * time.Second
	// maxJudging bounds the memory of verdicts in progress. Further reviews wait their turn.
	maxJudging = 64
)

// What becomes of a review, besides the outcomes of a verdict.
const (
	ignored = "ignored"
	failed  = "failed"
	invalid = "invalid"
)

// reviewer answers AdmissionReviews. Every answer allows the write.
type reviewer struct {
	gatherer     *evidence.Gatherer
	cluster      *evidence.Cluster
	ignoredUsers []string
	turns        chan struct{}
	metrics      *metrics
	log          *slog.Logger
}

func (v *reviewer) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	start := time.Now()
	r, status := readReview(w, in)
	if r == nil {
		// A decoder's message may quote the body, and so a Secret.
		v.log.Warn("refused a request that is no review", "status", status, "from", in.RemoteAddr)
		v.metrics.observe(invalid, start)
		http.Error(w, fmt.Sprintf("expected an AdmissionReview of admission.k8s.io/v1, of at most %d MiB", maxReviewBytes>>20), status)
		return
	}
	response, outcome := v.answer(in.Context(), r)
	body, _ := json.Marshal(admissionv1.AdmissionReview{ // it holds only text
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}, Response: response,
	})
	v.metrics.observe(outcome, start)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // the API server has stopped waiting, and lets the write pass
}

// readReview returns the request, or else the status to refuse it with.
func readReview(w http.ResponseWriter, in *http.Request) (*request, int) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(in.ContentLength, 0), 64<<10)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, in.Body, maxReviewBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge
	}
	var review struct {
		APIVersion string  `json:"apiVersion"`
		Request    request `json:"request"`
	}
	if err != nil || json.Unmarshal(body.Bytes(), &review) != nil || review.APIVersion != admissionv1.SchemeGroupVersion.String() || review.Request.UID == "" {
		return nil, http.StatusBadRequest
	}
	return &review.Request, http.StatusOK
}

func (v *reviewer) answer(ctx context.Context, r *request) (_ *admissionv1.AdmissionResponse, outcome string) {
	response := &admissionv1.AdmissionResponse{UID: types.UID(r.UID), Allowed: true}
	manager := r.manager()
	if !r.writesObject() || r.byController(manager, v.ignoredUsers) {
		return response, ignored
	}
	verdict, err := v.judgeInTime(ctx, r, manager)
	switch {
	case err != nil:
		v.log.Error("could not judge a write", "uid", r.UID, "resource", r.Resource.Resource, "namespace", r.Namespace, "name", r.Name, "error", err)
		response.Warnings = []string{"keelson could not judge whether this change will last."}
		return response, failed
	case guard.KindOfManager(manager) == guard.Release && verdict.Owner.Kind == guard.Release:
		return response, ignored // the helm command at work on its own release
	}
	if !r.DryRun {
		verdict = verdict.AfterTheWrite()
	}
	level := slog.LevelDebug
	if verdict.RequiresAck {
		level, response.Warnings = slog.LevelInfo, warnings(verdict)
		response.AuditAnnotations = map[string]string{"outcome": string(verdict.Outcome)}
		if verdict.DataLoss != "" {
			response.AuditAnnotations["data-loss"] = string(verdict.DataLoss)
		}
	}
	v.log.Log(ctx, level, "judged a write", "uid", r.UID, "user", r.UserInfo.Username, "operation", r.Operation, "dryRun", r.DryRun,
		"object", verdict.Object.String(), "outcome", string(verdict.Outcome), "owner", verdict.Owner)
	return response, string(verdict.Outcome)
}

// judgeInTime gives up on a verdict that is late or that panics, and the write goes ahead.
func (v *reviewer) judgeInTime(ctx context.Context, r *request, manager string) (guard.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	select {
	case v.turns <- struct{}{}:
	case <-ctx.Done():
		return guard.Verdict{}, errors.New("too many reviews at once")
	}
	var verdict guard.Verdict
	done := make(chan error, 1)
	go func() {
		defer func() {
			<-v.turns
			if recover() != nil { // its value may be one of the object's
				done <- fmt.Errorf("panic: %s", debug.Stack())
			}
		}()
		verdict = v.judge(ctx, r, manager)
		done <- nil
	}()
	select {
	case err := <-done:
		return verdict, err
	case <-ctx.Done():
		return guard.Verdict{}, ctx.Err()
	}
}

func (v *reviewer) judge(ctx context.Context, r *request, manager string) guard.Verdict {
	ctx = context.WithValue(ctx, writtenResource{}, r.Resource.Resource+"."+r.Resource.Group)
	change := guard.Change{Before: r.OldObject, After: r.Object, Manager: manager, Subresource: r.SubResource}
	change.Orphan = r.Options.PropagationPolicy == metav1.DeletePropagationOrphan
	if r.SubResource == "scale" {
		if err := v.unscale(ctx, r, &change); err != nil {
			why := advice.Explain(err, advice.Options{})
			gap := guard.Gap{Need: guard.NeedObject, Reason: "The webhook could not read the scaled object: " + why.Summary}
			return guard.Judge(guard.Change{Before: r.OldObject, After: r.Object, Manager: manager}, guard.Evidence{Gap: &gap})
		}
	}
	return guard.Judge(change, v.gatherer.Gather(ctx, change))
}

// unscale makes a change of a Scale, which shows no labels, into one of the object behind it.
func (v *reviewer) unscale(ctx context.Context, r *request, change *guard.Change) error {
	apiVersion := schema.GroupVersion{Group: r.Resource.Group, Version: r.Resource.Version}.String()
	object, err := v.cluster.Read(ctx, evidence.Resource{APIVersion: apiVersion, Plural: r.Resource.Resource, Namespace: r.Namespace, Name: r.Name})
	if err != nil {
		return err
	}
	replicas, _ := r.Object.Get("spec", "replicas").(int64) // zero is left out
	change.Before = object
	change.After, err = v.gatherer.Scaled(ctx, object, replicas)
	return err
}
