// Package server puts a hub's fronts on one listener, and looks after its data folder.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/mcpserver"
	"github.com/kitbag/kitbag/internal/hub/rest"
	"github.com/kitbag/kitbag/internal/hub/web"
	"github.com/kitbag/kitbag/internal/hub/wire"
	"github.com/kitbag/kitbag/internal/playbook/remote"
	"github.com/kitbag/kitbag/internal/version"
)

type handler struct {
	*wire.Front
	mux *http.ServeMux
	// hosts, if set, are the only names besides this machine's that requests may be addressed to.
	hosts    map[string]bool
	metrics  *metrics.Set
	measures sync.Map // outcome → *measure
}

type outcome struct {
	route  string
	status int
}

type measure struct {
	requests *metrics.Counter
	seconds  *metrics.PrometheusHistogram
}

// Handler returns all that a hub serves. On loopback it answers only to local names and its public one,
// so that a web page cannot reach it by pointing a name of its own at this machine.
func Handler(f *wire.Front, loopback bool) http.Handler {
	h := &handler{Front: f, mux: http.NewServeMux(), metrics: metrics.NewSet()}
	if public, _ := url.Parse(f.PublicURL); loopback {
		h.hosts = map[string]bool{public.Hostname(): true}
	}
	rest.Mount(h.mux, f)
	mcpserver.Mount(h.mux, f)
	web.Mount(h.mux, f)
	for _, path := range []string{"/healthz", "/health", "/api/health"} {
		h.mux.HandleFunc("GET "+path, h.health)
	}
	h.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		h.metrics.WritePrometheus(w)
		metrics.WriteProcessMetrics(w)
	})
	return h
}

func (h *handler) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if _, err := h.HasVault(ctx); err != nil {
		h.Log.Error("unhealthy", "error", err)
		wire.JSON(w, http.StatusServiceUnavailable, map[string]string{"status": "down", "error": "the database does not answer"})
		return
	}
	wire.JSON(w, http.StatusOK, map[string]string{"status": "ok", "version": version.String()})
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

var noSniffing = []string{"nosniff"}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, reply := time.Now(), &recorder{w, http.StatusOK}
	w.Header()["X-Content-Type-Options"] = noSniffing
	if host := (&url.URL{Host: r.Host}).Hostname(); h.hosts != nil && !h.hosts[host] && !remote.IsLocal(host) {
		h.Fail(reply, hub.Refuse(http.StatusForbidden, "this hub does not answer to that name; behind a proxy, start it with --public-url"))
	} else {
		h.mux.ServeHTTP(reply, r)
	}
	took, result := time.Since(began), outcome{r.Pattern, reply.status}
	m, known := h.measures.Load(result)
	if !known {
		route := "route=" + strconv.Quote(r.Pattern)
		m, _ = h.measures.LoadOrStore(result, &measure{h.metrics.GetOrCreateCounter(fmt.Sprintf(`kitbag_requests_total{%s,status="%d"}`, route, reply.status)),
			h.metrics.GetOrCreatePrometheusHistogram("kitbag_request_seconds{" + route + "}")})
	}
	m.(*measure).requests.Inc()
	m.(*measure).seconds.Update(took.Seconds())
	level := slog.LevelInfo
	if r.Method == http.MethodGet && reply.status < http.StatusBadRequest || reply.status == http.StatusTooManyRequests {
		level = slog.LevelDebug
	}
	// A path may hold a one-time link or a memory's key, so the route stands for it.
	if h.Log.Enabled(r.Context(), level) {
		h.Log.LogAttrs(r.Context(), level, "request", slog.String("method", r.Method), slog.String("route", r.Pattern), slog.Int("status", reply.status),
			slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("from", h.Address(r)))
	}
}

// Serve answers until the context ends, and then lets the requests in hand finish. It speaks TLS if it is given a certificate.
func Serve(ctx context.Context, listener net.Listener, f *wire.Front, certificate, key string) error {
	address, _ := listener.Addr().(*net.TCPAddr)
	server := &http.Server{Handler: Handler(f, address.IP.IsLoopback()), ErrorLog: slog.NewLogLogger(f.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 3 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	failed := make(chan error, 1)
	go func() {
		if certificate != "" {
			failed <- server.ServeTLS(listener, certificate, key)
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	f.Log.Info("stopping")
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := server.Shutdown(patience); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}
