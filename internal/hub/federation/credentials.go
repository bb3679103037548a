package federation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/vault"
)

// Auth is how a server is signed in to. The fields that end in Secret name entries of the vault.
type Auth struct {
	Type               string   `json:"type"`
	Header             string   `json:"header,omitempty"`
	Prefix             *string  `json:"prefix,omitempty"`
	TokenSecret        string   `json:"token_secret,omitempty"`
	APIKeySecret       string   `json:"api_key_secret,omitempty"`
	AuthorizationURL   string   `json:"authorization_url,omitempty"`
	TokenURL           string   `json:"token_url,omitempty"`
	ClientID           string   `json:"client_id,omitempty"`
	ClientSecret       string   `json:"client_secret,omitempty"`
	RefreshTokenSecret string   `json:"refresh_token_secret,omitempty"`
	Scopes             []string `json:"scopes,omitempty"`
	Audience           string   `json:"audience,omitempty"`
}

// AuthTypes lists the ways to sign in.
var AuthTypes = []string{"", "none", "bearer", "api_key", "oauth2_client_credentials", "oauth2_refresh_token"}

// SecretNames lists the vault entries that are needed.
func (a Auth) SecretNames() []string {
	names := map[string][]string{"bearer": {a.TokenSecret}, "api_key": {cmp.Or(a.APIKeySecret, a.TokenSecret)},
		"oauth2_client_credentials": {a.ClientSecret}, "oauth2_refresh_token": {a.RefreshTokenSecret, a.ClientSecret}}[a.Type]
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// SecretFields maps each field that is meant to name a vault entry to what it holds, whether or not the type uses it.
func (a Auth) SecretFields() map[string]string {
	return map[string]string{
		"token_secret":         a.TokenSecret,
		"api_key_secret":       a.APIKeySecret,
		"client_secret":        a.ClientSecret,
		"refresh_token_secret": a.RefreshTokenSecret,
	}
}

// credentials adds a server's headers to each request, and refuses any host that one of its secrets may not go to.
type credentials struct {
	server Server
	client *http.Client

	mu       sync.Mutex
	redactor vault.Redactor

	fetching       sync.Mutex
	token, refresh string
	tokenExpires   time.Time
}

func newCredentials(server Server, client *http.Client) *credentials {
	c := &credentials{server: server, client: client, refresh: server.Secrets[server.Config.Auth.RefreshTokenSecret].Value}
	for _, secret := range server.Secrets {
		c.redactor.Add(secret.Value)
	}
	return c
}

func (c *credentials) redact(text string) string {
	c.mu.Lock()
	redactor := c.redactor
	c.mu.Unlock()
	return redactor.Text(text)
}

func (c *credentials) permit(address *url.URL) error {
	for name, secret := range c.server.Secrets {
		if !outbound.Allowed(secret.Hosts, address) {
			return fmt.Errorf("%w: the secret %s may not go to %s; its owner can allow that host", outbound.ErrRefused, name, address.Host)
		}
	}
	return nil
}

func (c *credentials) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := c.permit(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	for name, value := range c.server.Config.Headers {
		if outbound.IsFreeHeader(name) {
			request.Header.Set(name, value)
		}
	}
	auth, header, prefix, value := c.server.Config.Auth, "Authorization", "Bearer ", ""
	if strings.HasPrefix(auth.Type, "oauth2") {
		var err error
		if value, err = c.accessToken(request.Context()); err != nil {
			return nil, err
		}
	} else if names := auth.SecretNames(); len(names) > 0 {
		value = c.server.Secrets[names[0]].Value
	}
	value, err := outbound.HeaderValue(value)
	if err != nil {
		return nil, err
	}
	if auth.Type == "api_key" {
		header, prefix = "X-API-Key", ""
	}
	if auth.Prefix != nil {
		prefix = *auth.Prefix
	}
	if header = cmp.Or(auth.Header, header); value != "" && outbound.IsFreeHeader(header) {
		request.Header.Set(header, prefix+value)
	}
	response, err := c.client.Transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		c.fetching.Lock()
		c.tokenExpires = time.Time{}
		c.fetching.Unlock()
	}
	return response, err
}

func (c *credentials) accessToken(ctx context.Context) (string, error) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	if time.Now().Before(c.tokenExpires) {
		return c.token, nil
	}
	auth, form := c.server.Config.Auth, url.Values{"grant_type": {"client_credentials"}}
	if auth.Type == "oauth2_refresh_token" {
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.refresh}}
	}
	for name, value := range map[string]string{"scope": strings.Join(auth.Scopes, " "), "audience": auth.Audience} {
		if value != "" {
			form.Set(name, value)
		}
	}
	granted, err := c.grant(ctx, form)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	c.redactor.Add(granted.AccessToken)
	c.redactor.Add(granted.RefreshToken)
	c.mu.Unlock()
	if granted.RefreshToken != "" && granted.RefreshToken != c.refresh && c.refresh != "" {
		c.refresh = granted.RefreshToken
		c.server.Rotated(auth.RefreshTokenSecret, c.refresh)
	}
	lifetime, _ := granted.ExpiresIn.Int64()
	c.token, c.tokenExpires = granted.AccessToken, time.Now().Add(time.Duration(cmp.Or(min(lifetime, 86400), 300))*time.Second*9/10)
	return c.token, nil
}

// Grant is what a token address answers.
type Grant struct {
	AccessToken  string      `json:"access_token"`
	RefreshToken string      `json:"refresh_token"`
	ExpiresIn    json.Number `json:"expires_in"`
}

func (c *credentials) grant(ctx context.Context, form url.Values) (granted Grant, err error) {
	auth := c.server.Config.Auth
	if !form.Has("client_id") {
		form.Set("client_id", auth.ClientID)
	}
	if auth.ClientSecret != "" {
		form.Set("client_secret", c.server.Secrets[auth.ClientSecret].Value)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, auth.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return granted, errors.New("its token_url is not an address")
	}
	if err := c.permit(request.URL); err != nil {
		return granted, err
	}
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	status, body, err := outbound.Do(c.client, request)
	if err == nil && (status != http.StatusOK || json.Unmarshal(body, &granted) != nil || granted.AccessToken == "") {
		err = fmt.Errorf("its token address answered %d, without a token", status)
	}
	return granted, err
}

// Exchange swaps the code that a user's consent gave for tokens.
func (p *Pool) Exchange(ctx context.Context, server Server, form url.Values) (Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, outbound.MaxTimeout)
	defer cancel()
	return newCredentials(server, p.Client).grant(ctx, form)
}
