// Package web serves the hub's pages. They are rendered here, run no script, and load nothing from elsewhere.
// Every form posts to one of the hub's operations, so the pages hold no rules.
package web

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/hex"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/wire"
)

//go:embed pages style.css icon.svg
var files embed.FS

const (
	cookieName = "kitbag_session"
	policy     = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

type site struct {
	*wire.Front
	templates *template.Template
	// Guessing is slowed for each account from each address, and less tightly for each of the two alone.
	guesses, looseGuesses *wire.Limiter
}

// visit is one request, and what its page is rendered from.
type visit struct {
	*site
	w       http.ResponseWriter
	r       *http.Request
	caller  hub.Caller
	session string

	User, Title, Problem string
	// Book and Tab are set on a playbook's pages.
	Book hub.Detail
	Role string
	Tab  string
	Data map[string]any
}

// Mount adds the pages to a mux.
func Mount(mux *http.ServeMux, f *wire.Front) {
	s := &site{Front: f, guesses: wire.NewLimiter(1.0/30, 5), looseGuesses: wire.NewLimiter(1.0/6, 30),
		templates: template.Must(template.New("").Funcs(functions).ParseFS(files, "pages/*.html"))}
	crossSite := http.NewCrossOriginProtection()
	if f.PublicURL != "" {
		_ = crossSite.AddTrustedOrigin(f.PublicURL)
	}
	for pattern, page := range map[string]func(*visit) error{
		"GET /{$}": home, "GET /explore": explore, "GET /settings": settings, "GET /playbooks/{guid}": playbookPage, "GET /playbooks/{guid}/{tab}": playbookPage,
		"GET /playbooks/{guid}/audit.json": exportAudit,
		"GET /login":                       signInPage, "POST /login": signIn, "POST /logout": signOut,
		"GET /join/{token}": joinPage, "POST /join/{token}": join, "GET /invite/{token}": joinPage,
		"POST /do/{operation}": act, "/": func(*visit) error { return hub.Refuse(http.StatusNotFound, "there is no such page") },
	} {
		mux.Handle(pattern, crossSite.Handler(s.handler(page)))
	}
	for _, name := range []string{"style.css", "icon.svg"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=3600")
			http.ServeFileFS(w, r, files, name)
		})
	}
}

func (s *site) handler(page func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		v := &visit{site: s, w: w, r: r, Data: map[string]any{}}
		err := v.begin()
		if err == nil {
			err = page(v)
		}
		if err == nil {
			return
		}
		refusal := s.Explain(err)
		if refusal.Status == http.StatusUnauthorized && r.Method == http.MethodGet {
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
			return
		}
		v.Problem, v.Tab = refusal.Message, ""
		_ = v.render(refusal.Status, "problem", http.StatusText(refusal.Status))
	}
}

func (v *visit) begin() (err error) {
	if cookie, missing := v.r.Cookie(cookieName); missing == nil {
		v.session = cookie.Value
		if v.caller, v.User, err = v.SignedIn(v.r.Context(), v.session); err != nil {
			return err
		}
	}
	if err := v.Admit(v.r, v.caller); err != nil || v.r.Method != http.MethodPost {
		return err
	}
	body, err := wire.Body(v.w, v.r, v.caller)
	if err != nil {
		return err
	}
	// Browsers send every line break of a form as CRLF.
	if v.r.PostForm, err = url.ParseQuery(strings.ReplaceAll(string(body), "%0D%0A", "%0A")); err != nil {
		return hub.Refuse(http.StatusBadRequest, "the form cannot be read")
	}
	if v.User != "" && subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("csrf")), []byte(v.CSRF())) != 1 {
		return hub.Refuse(http.StatusForbidden, "this form is from another session; reload the page and try again")
	}
	return nil
}

// CSRF is the token that a form must send back. Only who has the session can work it out.
func (v *visit) CSRF() string {
	sum := sha256.Sum256([]byte("csrf\x00" + v.session))
	return hex.EncodeToString(sum[:])
}

// Here is the page's own address, to which its forms lead back.
func (v *visit) Here() string { return v.r.URL.RequestURI() }

// Query returns a parameter of the page's address.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// URL is the hub's address.
func (v *visit) URL() string { return v.Base(v.r) }

func (v *visit) render(status int, page, title string) error {
	v.Title = title
	var text bytes.Buffer
	for _, part := range []string{"top", page, "bottom"} {
		if err := v.templates.ExecuteTemplate(&text, part, v); err != nil {
			return err
		}
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(text.Bytes())
	return nil
}

// local returns an address if it is on this site, else the home page's.
func local(address string) string {
	if !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.ContainsFunc(address, func(r rune) bool { return r == '\\' || r < ' ' }) {
		return "/"
	}
	return address
}

func (v *visit) goTo(address string) error {
	http.Redirect(v.w, v.r, local(address), http.StatusSeeOther)
	return nil
}
