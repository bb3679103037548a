// Package outbound is the one HTTP client for all that a hub sends. It checks each address as it is dialled,
// so that no name can be made to lead inside the network.
package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// Limits on one request.
const (
	MaxReply   = 8 << 20
	MaxTimeout = 60 * time.Second
)

// ErrRefused is wrapped by every refusal of an address.
var ErrRefused = errors.New("refused")

// Guard says which addresses may be dialled.
type Guard struct {
	// Private lists the ranges that the operator has opened.
	Private []netip.Prefix
}

// Check decides on one address. Plain HTTP goes only to the opened ranges, never across the internet.
func (g Guard) Check(address netip.AddrPort, encrypted bool) error {
	ip := address.Addr().Unmap().WithZone("")
	if slices.ContainsFunc(g.Private, func(opened netip.Prefix) bool { return opened.Contains(ip) }) {
		return nil
	}
	if ssrf.New(ssrf.WithAnyPort(), ssrf.WithAnyNetwork()).Safe("tcp", netip.AddrPortFrom(ip, address.Port()).String(), nil) != nil {
		return fmt.Errorf("%w: %s is not a public address; the hub's operator can open it with --allow-private", ErrRefused, ip)
	}
	if !encrypted {
		return fmt.Errorf("%w: plain HTTP goes only to ranges opened with --allow-private; use https", ErrRefused)
	}
	return nil
}

// Client returns a client that follows no redirect, uses no proxy, and reads at most MaxReply of a reply.
func (g Guard) Client() *http.Client {
	transports := schemes{}
	for _, scheme := range []string{"http", "https"} {
		dialer := &net.Dialer{Timeout: 10 * time.Second, ControlContext: func(_ context.Context, _, address string, _ syscall.RawConn) error {
			parsed, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return g.Check(parsed, scheme == "https")
		}}
		transports[scheme] = &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxIdleConns: 256, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute,
			TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: MaxTimeout, MaxResponseHeaderBytes: 64 << 10}
	}
	return &http.Client{Transport: transports, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

type schemes map[string]*http.Transport

func (s schemes) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := s[request.URL.Scheme]
	if transport == nil {
		return nil, fmt.Errorf("%w: only http and https addresses are used", ErrRefused)
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxReply)
	}
	return response, err
}

// Do sends a request and reads its whole reply. Its errors never quote the address, which may hold a secret.
func Do(client *http.Client, request *http.Request) (status int, body []byte, err error) {
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		status = response.StatusCode
		// What the client did not ask for, it has not undone, and a secret in it could not be found.
		if coding := response.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
			return 0, nil, errors.New("the reply is in an encoding that cannot be checked")
		}
		body, err = io.ReadAll(response.Body)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the reply is over %d MB", MaxReply>>20)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no reply in time")
	}
	return status, body, err
}

// Allowed reports whether an address is on one of the hosts. A host is a name, "*.suffix", or either with a port.
func Allowed(hosts []string, address *url.URL) bool {
	name, port := strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), address.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	return name != "" && slices.ContainsFunc(hosts, func(host string) bool {
		allowed := url.URL{Host: host}
		suffix, wild := strings.CutPrefix(allowed.Hostname(), "*")
		return (allowed.Port() == "" || allowed.Port() == port) && (name == allowed.Hostname() || wild && strings.HasSuffix(name, suffix))
	})
}

// CheckHost says why a text cannot be one of a secret's hosts.
func CheckHost(host string) error {
	parsed, err := url.Parse("https://" + strings.TrimPrefix(host, "*."))
	if err != nil || parsed.Hostname() == "" || parsed.Host != strings.TrimPrefix(host, "*.") || strings.Contains(parsed.Host, "*") ||
		strings.HasPrefix(host, "*.") && !strings.Contains(parsed.Hostname(), ".") {
		return errors.New("a host is a name such as api.example.com or *.example.com, without https:// or a path")
	}
	return nil
}

// IsFreeHeader reports whether a caller may set a header. The others could send the request to another site on
// the same server, or have the reply cut or encoded so that a secret in it is not found.
func IsFreeHeader(name string) bool {
	return !slices.Contains([]string{"host", "x-forwarded-host", "forwarded", "accept-encoding", "accept-charset", "range", "te", "connection", "upgrade", "transfer-encoding", "content-length"}, strings.ToLower(name))
}

// HeaderValue returns a secret as a header carries it, without the space or line end that came along when it was pasted.
func HeaderValue(secret string) (string, error) {
	secret = strings.TrimSpace(secret)
	if strings.ContainsAny(secret, "\r\n") {
		return "", errors.New("the secret has several lines, which a header cannot carry; store it as one line")
	}
	return secret, nil
}
