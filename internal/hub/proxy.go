package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/hub/vault"
)

// longestReply is how many characters of a text are passed on. JSON within the limit of a field is passed on whole.
const longestReply = 10_000

type proxyInput struct {
	SecretName string            `json:"secret_name" is:"required"`
	URL        string            `json:"url" is:"required,max=8000"`
	Header     string            `json:"header_name" is:"max=200" doc:"Authorization unless given"`
	Prefix     Opt[string]       `json:"header_prefix" is:"max=200" doc:"'Bearer ' unless given"`
	Extra      map[string]string `json:"extra_headers"`
	Timeout    int               `json:"timeout_ms" doc:"30,000 unless given, and at most 60,000"`
}

// Proxied is an upstream's reply, without the secret.
type Proxied struct {
	Status     int    `json:"status"`
	StatusText string `json:"status_text"`
	Body       any    `json:"body"`
	Truncated  bool   `json:"truncated,omitempty"`
}

func proxyOperations() []*Operation {
	use := func(name, summary string, set Toolset, routes ...string) Operation {
		return Operation{Name: name, Summary: summary, Access: Keepers, Scope: "secrets:use", audit: "secret.use", Toolset: set, Routes: routes}
	}
	return []*Operation{
		define(use("use_secret", "Read from a web API with a secret that you never see.", RuntimeTools), func(c *call, in struct {
			proxyInput
			Method string `json:"method" is:"one=GET|HEAD"`
		}) (any, error) {
			return c.proxy(in.proxyInput, cmp.Or(in.Method, http.MethodGet), "")
		}),
		define(use("use_secret_write", "Change something through a web API with a secret that you never see.", RuntimeTools), func(c *call, in struct {
			proxyInput
			Method string     `json:"method" is:"one=POST|PUT|PATCH|DELETE"`
			Body   store.JSON `json:"body"`
		}) (any, error) {
			return c.proxy(in.proxyInput, cmp.Or(in.Method, http.MethodPost), in.Body)
		}),
		define(use("proxy_secret", "Call a web API with a secret that you never see.", "", "POST P/secrets/proxy"), func(c *call, in struct {
			proxyInput
			Method string     `json:"method" is:"one=GET|HEAD|POST|PUT|PATCH|DELETE"`
			Body   store.JSON `json:"body"`
		}) (any, error) {
			return c.proxy(in.proxyInput, cmp.Or(in.Method, http.MethodGet), in.Body)
		}),
	}
}

func (c *call) proxy(in proxyInput, method string, body store.JSON) (any, error) {
	address, err := url.Parse(in.URL)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, invalid("url must be an http or https address without a user's name")
	}
	// A path or a query may hold a credential, so only the host is logged.
	c.entry.Target = address.Host
	entry, value, err := c.usable(in.SecretName)
	if err != nil {
		return nil, err
	}
	if !outbound.Allowed(entry.AllowedHosts, address) {
		return nil, forbidden("the secret %s goes only to %s; its owner can allow other hosts", entry.Name, strings.Join(entry.AllowedHosts, ", "))
	}
	header, text := http.Header{}, ""
	if json.Unmarshal([]byte(body), &text) != nil && body != "" {
		text = string(body)
		header.Set("Content-Type", "application/json")
	}
	for name, extra := range in.Extra {
		header.Set(name, extra)
	}
	value, err = outbound.HeaderValue(value)
	if err != nil {
		return nil, invalid("%v", err)
	}
	prefix := "Bearer "
	in.Prefix.into(&prefix)
	header.Set(cmp.Or(in.Header, "Authorization"), prefix+value)
	for name := range header {
		if !outbound.IsFreeHeader(name) {
			return nil, invalid("the header %s is the hub's to set", name)
		}
	}
	return later(func(ctx context.Context) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, min(time.Duration(cmp.Or(in.Timeout, 30_000))*time.Millisecond, outbound.MaxTimeout))
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(text))
		if err != nil {
			return nil, invalid("url is not an address")
		}
		request.Header = header
		return c.forward(request, value)
	}), nil
}

func (c *call) forward(request *http.Request, value string) (any, error) {
	var redactor vault.Redactor
	redactor.Add(value)
	status, body, err := outbound.Do(c.client, request)
	if errors.Is(err, outbound.ErrRefused) {
		return nil, forbidden("%s", redactor.Text(err.Error()))
	} else if err != nil {
		return nil, Refuse(http.StatusBadGateway, "the request failed: %.300s", redactor.Text(err.Error()))
	}
	// Redacting comes first: a cut could leave half of the secret behind. So could dropping bytes afterwards join one up.
	text := redactor.Text(strings.ToValidUTF8(strings.ReplaceAll(string(body), "\x00", ""), "\uFFFD"))
	reply := Proxied{Status: status, StatusText: http.StatusText(status), Body: text}
	if len(text) <= maxText && json.Valid([]byte(text)) && nesting([]byte(text)) <= maxNesting {
		reply.Body = store.JSON(text)
	} else if letters := []rune(text[:min(len(text), 4*longestReply+4)]); len(letters) > longestReply {
		reply.Body, reply.Truncated = string(letters[:longestReply]), true
	}
	return reply, nil
}
