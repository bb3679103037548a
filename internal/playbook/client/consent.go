package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const consentPatience = 5 * time.Minute

// template is how a provider is asked for consent.
type template struct {
	ID     string            `json:"id"`
	URL    string            `json:"authorization_url"`
	Params map[string]string `json:"authorization_params"`
	Config struct {
		Auth struct {
			Scopes []string `json:"scopes"`
		} `json:"auth"`
	} `json:"transport_config"`
}

// Consent has the user agree in their browser, by OAuth with PKCE. The hub swaps the code, so no token comes here.
// visit is given the address to open.
func (v Vault) Consent(ctx context.Context, provider, clientID string, visit func(string)) error {
	var state struct {
		ClientID   string    `json:"client_id"`
		SecretName string    `json:"client_secret_secret"`
		Present    bool      `json:"client_secret_present"`
		Template   *template `json:"template"`
	}
	err := v.Do(ctx, http.MethodGet, v.path("/oauth-exchange?template_id="+url.QueryEscape(provider)), nil, &state)
	if err == nil && state.Template == nil {
		// A hub of AgentPlaybooks keeps these in a catalogue.
		err = v.Do(ctx, http.MethodGet, "/api/connections?id="+url.QueryEscape(provider), nil, &state.Template)
	}
	switch clientID = cmp.Or(clientID, state.ClientID); {
	case err != nil:
		return err
	case state.SecretName != "" && !state.Present:
		return fmt.Errorf("store the client's secret first, with 'kitbag secrets push %s --host HOST'", state.SecretName)
	case clientID == "" || state.Template == nil:
		return errors.New("give the OAuth client's id with --client-id")
	}
	address, err := url.Parse(state.Template.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return errors.New("this provider has no address at which to ask for consent")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	verifier, nonce, redirect := rand.Text()+rand.Text(), rand.Text(), "http://"+listener.Addr().String()+"/callback"
	challenge, query := sha256.Sum256([]byte(verifier)), address.Query()
	for name, value := range state.Template.Params {
		query.Set(name, value)
	}
	for name, value := range map[string]string{"response_type": "code", "client_id": clientID, "redirect_uri": redirect, "state": nonce, "code_challenge_method": "S256",
		"code_challenge": base64.RawURLEncoding.EncodeToString(challenge[:]), "scope": strings.Join(state.Template.Config.Auth.Scopes, " ")} {
		query.Set(name, value)
	}
	address.RawQuery = query.Encode()
	visit(address.String())
	code, err := awaitCode(ctx, listener, nonce)
	if err != nil {
		return err
	}
	return v.Do(ctx, http.MethodPost, v.path("/oauth-exchange"),
		map[string]string{"template_id": provider, "code": code, "code_verifier": verifier, "redirect_uri": redirect, "client_id": clientID}, nil)
}

func awaitCode(ctx context.Context, listener net.Listener, nonce string) (string, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != nonce {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to the terminal.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	ctx, cancel := context.WithTimeoutCause(ctx, consentPatience, errors.New("no consent came within five minutes"))
	defer cancel()
	defer func() { _ = server.Shutdown(ctx) }()
	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return "", fmt.Errorf("the provider refused: %.200s", answer.Get("error"))
		}
		return answer.Get("code"), nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
