package webhook

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/keelson/keelson/pkg/guard"
)

// metrics have no label that grows with the cluster.
type metrics struct {
	registry *prometheus.Registry
	reviews  *prometheus.CounterVec
	duration prometheus.Histogram
}

func newMetrics(r *reader, c *certificate) *metrics {
	const prefix = "keelson_webhook_"
	m := &metrics{
		registry: prometheus.NewRegistry(),
		reviews:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "reviews_total", Help: "Reviews, by outcome."}, []string{"outcome"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "review_duration_seconds", Help: "Time from a review's arrival to its answer.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .1, .5, 2},
		}),
	}
	// A counter that first appears with its first event has no rate to alert on.
	for _, outcome := range []guard.Outcome{guard.Stays, guard.UndoneLater, guard.Unknown, guard.Undone, guard.BlocksOwner, guard.DestroysObject, ignored, failed, invalid} {
		m.reviews.WithLabelValues(string(outcome))
	}
	m.registry.MustRegister(m.reviews, m.duration, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gauge := func(name, help string, labels prometheus.Labels, value func() float64) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help, ConstLabels: labels}, value))
	}
	gauge("certificate_expiry_timestamp_seconds", "When the serving certificate expires.", nil, func() float64 { return float64(c.expires().Unix()) })
	for kind, s := range r.stores {
		gauge("cached_objects", "Objects in the cache.", prometheus.Labels{"kind": kind.Kind}, func() float64 {
			size, _ := s.state()
			return float64(size)
		})
		gauge("cache_up", "1 if the kind is watched or not installed, 0 if it cannot be read.", prometheus.Labels{"kind": kind.Kind}, func() float64 {
			if _, err := s.state(); err != nil {
				return 0
			}
			return 1
		})
	}
	return m
}

func (m *metrics) observe(outcome string, start time.Time) {
	m.reviews.WithLabelValues(outcome).Inc()
	m.duration.Observe(time.Since(start).Seconds())
}
