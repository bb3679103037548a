package hub

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/hub/federation"
	"github.com/kitbag/kitbag/internal/hub/store"
)

type consentID struct {
	ID string `json:"template_id" is:"required" doc:"The name of a server whose auth.type is oauth2_refresh_token"`
}

func (c *call) consenting(id string) (*Server, federation.Auth, error) {
	server, err := c.server(id)
	if err != nil {
		return nil, federation.Auth{}, err
	}
	auth := server.config().Auth
	if auth.Type != "oauth2_refresh_token" || auth.AuthorizationURL == "" || auth.TokenURL == "" || auth.RefreshTokenSecret == "" {
		err = invalid("the server's auth needs the type oauth2_refresh_token, an authorization_url, a token_url and a refresh_token_secret")
	}
	return server, auth, err
}

func getConsent(c *call, in consentID) (any, error) {
	server, auth, err := c.consenting(in.ID)
	if err != nil {
		return nil, err
	}
	_, absent := c.secret(auth.ClientSecret)
	return map[string]any{"client_id": auth.ClientID, "client_secret_secret": store.Nullable(auth.ClientSecret), "client_secret_present": absent == nil,
		"template": map[string]any{"id": server.Name, "requiresConsent": true, "authorization_url": auth.AuthorizationURL, "transport_config": map[string]any{"auth": auth}}}, nil
}

func exchangeConsent(c *call, in struct {
	consentID
	Code        string `json:"code" is:"required"`
	Verifier    string `json:"code_verifier" is:"required"`
	RedirectURI string `json:"redirect_uri" is:"required"`
	ClientID    string `json:"client_id"`
}) (any, error) {
	server, auth, err := c.consenting(in.ID)
	if err != nil {
		return nil, err
	}
	c.entry = c.useOf(server)
	up := federation.Server{Config: server.config(), Secrets: map[string]federation.Secret{}}
	if auth.ClientSecret != "" {
		entry, value, err := c.usable(auth.ClientSecret)
		if err != nil {
			return nil, err
		}
		up.Secrets[auth.ClientSecret] = federation.Secret{Value: value, Hosts: entry.AllowedHosts}
	}
	// The owner's consent to a server is leave to use the token there. For a key, the owner still has to name the hosts.
	var hosts []string
	for _, text := range []string{auth.TokenURL, up.Config.URL, up.Config.BaseURL, up.Config.SpecURL} {
		if address, err := url.Parse(text); err == nil && address.Host != "" && c.book.Role == "owner" && !slices.Contains(hosts, address.Host) {
			hosts = append(hosts, strings.ToLower(address.Host))
		}
	}
	return later(func(ctx context.Context) (any, error) {
		granted, err := c.upstreams.Exchange(ctx, up, url.Values{"grant_type": {"authorization_code"}, "code": {in.Code}, "code_verifier": {in.Verifier},
			"redirect_uri": {in.RedirectURI}, "client_id": {cmp.Or(in.ClientID, auth.ClientID)}})
		if err == nil && granted.RefreshToken == "" {
			err = errors.New("the provider gave no refresh token; ask for offline access in the scopes")
		}
		if err != nil {
			return nil, upstreamFailure(err)
		}
		return map[string]any{"success": true, "secret_name": auth.RefreshTokenSecret}, c.keepToken(c.book.ID, auth.RefreshTokenSecret, granted.RefreshToken, hosts)
	}), nil
}
