package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/kitbag/kitbag/internal/hub"
)

func (v *visit) setSession(session string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{Name: cookieName, Value: session, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(v.URL(), "https:")})
}

func signInPage(v *visit) error { return v.render(http.StatusOK, "login", "Sign in") }

func signIn(v *visit) error {
	name, from := fmt.Sprintf("%.64s", strings.ToLower(strings.TrimSpace(v.r.PostForm.Get("name")))), v.Address(v.r)
	session, err := "", error(hub.Refuse(http.StatusTooManyRequests, "too many tries; wait a minute"))
	if v.guesses.Allow(name+" "+from) && v.looseGuesses.Allow(from) && v.looseGuesses.Allow(" "+name) {
		session, err = v.SignIn(v.r.Context(), name, v.r.PostForm.Get("password"))
	}
	if err != nil {
		refusal := v.Explain(err)
		v.Problem, v.Data["name"] = refusal.Message, name
		return v.render(refusal.Status, "login", "Sign in")
	}
	v.setSession(session, int(hub.SessionLife.Seconds()))
	return v.goTo(v.Query("next"))
}

func signOut(v *visit) error {
	v.setSession("", -1)
	if err := v.SignOut(v.r.Context(), v.session); err != nil {
		return err
	}
	return v.goTo("/login")
}

func joinPage(v *visit) error { return v.showLink(http.StatusOK) }

func (v *visit) showLink(status int) error {
	kind, name, err := v.Link(v.r.Context(), v.r.PathValue("token"))
	if err != nil {
		return err
	}
	v.Data = map[string]any{"kind": string(kind), "name": name, "token": v.r.PathValue("token")}
	return v.render(status, "join", "Welcome")
}

func join(v *visit) error {
	session, err := v.Join(v.r.Context(), v.r.PathValue("token"), v.r.PostForm.Get("name"), v.r.PostForm.Get("password"))
	if err != nil {
		refusal := v.Explain(err)
		v.Problem = refusal.Message
		return v.showLink(refusal.Status)
	}
	v.setSession(session, int(hub.SessionLife.Seconds()))
	return v.goTo("/")
}
