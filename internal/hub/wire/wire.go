// Package wire is what the hub's fronts share: who is calling, from where, how often, and JSON replies.
package wire

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub"
)

// The most that a request's body holds. Only those with a key or a session may send much.
const (
	maxAnonymousBody = 256 << 10
	maxBody          = 24 << 20
)

// Front is a hub as its fronts see it.
type Front struct {
	*hub.Hub
	// PublicURL, if set, is the address at which users reach the hub.
	PublicURL string
	// Proxies are the addresses whose X-Forwarded-For is believed.
	Proxies []netip.Prefix

	known, anonymous, failures *Limiter
}

// NewFront returns a front that takes so many requests a second from each key, or any number if that is 0.
func NewFront(h *hub.Hub, rate float64) *Front {
	return &Front{Hub: h, known: NewLimiter(rate, int(rate*10)), anonymous: NewLimiter(rate/10, int(rate)), failures: NewLimiter(min(rate, 1), 30)}
}

// Base returns the hub's address, without a final slash.
func (f *Front) Base(r *http.Request) string {
	if f.PublicURL != "" {
		return f.PublicURL
	}
	if r.TLS == nil {
		return "http://" + r.Host
	}
	return "https://" + r.Host
}

// Address returns where a request comes from. One IPv6 network counts as one address.
func (f *Front) Address(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address, hops := peer.Addr().Unmap(), strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(f.Proxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) }) {
			break
		}
		address = earlier.Unmap()
	}
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network.String()
}

// ErrTooFrequent refuses a caller who is over their rate.
var ErrTooFrequent = hub.Refuse(http.StatusTooManyRequests, "too many requests; wait a moment and try again")

// Admit counts a request against its caller's rate.
func (f *Front) Admit(r *http.Request, caller hub.Caller) error {
	if caller.IsAnonymous() && !f.anonymous.Allow(f.Address(r)) || !caller.IsAnonymous() && !f.known.Allow(caller.KeyID+caller.UserID) {
		return ErrTooFrequent
	}
	return nil
}

// Caller authenticates a request by its key, and admits it.
func (f *Front) Caller(r *http.Request) (hub.Caller, error) {
	caller, err := f.Authenticate(r.Context(), r.Header)
	if err != nil && !f.failures.Allow(f.Address(r)) {
		return caller, ErrTooFrequent
	} else if err != nil {
		return caller, err
	}
	return caller, f.Admit(r, caller)
}

// Body reads a request's body.
func Body(w http.ResponseWriter, r *http.Request, caller hub.Caller) ([]byte, error) {
	limit := int64(maxBody)
	if caller.IsAnonymous() {
		limit = maxAnonymousBody
	}
	tooLarge := func() error {
		return hub.Refuse(http.StatusRequestEntityTooLarge, "the request is too large: %d MB with a key, and %d kB without", maxBody>>20, maxAnonymousBody>>10)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	} else if err != nil {
		return nil, hub.Refuse(http.StatusBadRequest, "the request's body did not arrive whole")
	}
	return body, nil
}

// JSON sends a value.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
}

// Fail sends an error.
func (f *Front) Fail(w http.ResponseWriter, err error) {
	refusal := f.Explain(err)
	JSON(w, refusal.Status, refusal)
}
