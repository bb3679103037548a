// Package remote makes bounded HTTP requests to an address that the user gave.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/kitbag/kitbag/internal/version"
)

// A reply must keep coming, and end.
const (
	stallLimit = 10 * time.Second
	timeLimit  = 2 * time.Minute
)

// Reply is a response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// URL is where it came from, after any redirects.
	URL *url.URL
}

// IsLocal reports whether a host is this machine.
func IsLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// SameSite reports whether one address may follow from another: on its host or that host's www, and never from HTTPS to HTTP.
func SameSite(from, to *url.URL) bool {
	return (to.Host == from.Host || to.Host == "www."+from.Host || "www."+to.Host == from.Host) && (to.Scheme == from.Scheme || to.Scheme == "https")
}

// AtOnce is how many requests one command has under way.
const AtOnce = 6

var client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: AtOnce}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if !SameSite(via[0].URL, next.URL) || len(via) > 5 {
		return fmt.Errorf("it redirects to %s, which you did not name; use that address if you trust it", next.URL.Host)
	}
	return nil
}}

// Do sends a request and reads at most limit bytes of its reply.
func Do(request *http.Request, limit int64) (Reply, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	defer time.AfterFunc(timeLimit, func() { cancel(fmt.Errorf("the reply took over %s", timeLimit)) }).Stop()
	// Sending a large request counts as waiting, so it gets more time.
	watchdog := time.AfterFunc(stallLimit+time.Duration(request.ContentLength>>16)*time.Second, func() { cancel(fmt.Errorf("the server sent nothing for %s", stallLimit)) })
	defer watchdog.Stop()
	request.Header.Set("User-Agent", "kitbag/"+version.String())
	var reply Reply
	response, err := client.Do(request.WithContext(ctx))
	if err == nil {
		defer response.Body.Close()
		reply = Reply{Status: response.StatusCode, Header: response.Header, URL: response.Request.URL}
		if response.ContentLength <= limit {
			reply.Body, err = io.ReadAll(io.LimitReader(watched{response.Body, watchdog}, limit+1))
		}
		if max(response.ContentLength, int64(len(reply.Body))) > limit {
			err = fmt.Errorf("the reply is over the limit of %d MB", (limit+1<<20-1)>>20)
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return reply, fmt.Errorf("%s://%s%s: %w", request.URL.Scheme, request.URL.Host, request.URL.Path, err)
	}
	return reply, nil
}

type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(into []byte) (int, error) {
	w.watchdog.Reset(stallLimit)
	return w.Reader.Read(into)
}
