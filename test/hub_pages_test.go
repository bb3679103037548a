package test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browser is a headless Chromium that can reach nothing but loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(peer(t, "KITBAG_TEST_CHROMIUM")), chromedp.NoSandbox, chromedp.WindowSize(1100, 860),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Env("HOME="+t.TempDir()), chromedp.WSURLReadTimeout(patience))
	ctx, stop := context.WithTimeout(context.Background(), 2*patience)
	ctx, end := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); end(); stop() })
	return browser{t, ctx}
}

func (b browser) run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) evaluate(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return result
}

func (b browser) open(address string) string {
	b.t.Helper()
	b.run(chromedp.Navigate(address))
	return b.evaluate("document.body.textContent")
}

// press fills fields of the last form that has a button with this label, clicks the button, and returns the next page's text.
func (b browser) press(label string, fields object) string {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		const button = [...document.querySelectorAll("button")].findLast(b => b.textContent.startsWith(%q));
		for (const [name, value] of Object.entries(%s ?? {})) button.form.elements[name].value = value;
		button.click();
	}`, label, asJSON(fields))))
	if err != nil {
		b.t.Fatalf("%s: %v", label, err)
	}
	equal(b.t, "the problem after "+label, b.evaluate(`document.querySelector(".problem")?.textContent ?? ""`), "")
	return b.evaluate("document.body.textContent")
}

func (b browser) screen(width int64, scheme string) {
	b.run(chromedp.EmulateViewport(width, 700))
	_, _ = chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

// shoot saves the page as a picture, if KITBAG_TEST_SCREENSHOTS names a folder.
func (b browser) shoot(name string) {
	if dir := os.Getenv("KITBAG_TEST_SCREENSHOTS"); dir != "" {
		picture, _ := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		_ = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
	}
}

var playbookTabs = strings.Fields("overview skills servers memory canvas secrets keys sharing audit connect")

func TestJourneysInABrowser(t *testing.T) {
	b, h := newBrowser(t), newHub(t, "").start()
	const password, canary = "correct horse battery", "canary-in-the-vault"
	b.open(h.FirstURL)
	b.shoot("join")
	requireText(t, "the first page", b.press("Make the account", object{"name": "owner", "password": password}), "No playbooks yet")
	b.press("Make it", object{"name": "Platform team", "description": "How we build and ship the billing services."})
	b.open(h.URL)
	b.shoot("home")
	page := b.evaluate(`document.querySelector("article a").href`)
	b.open(page + "/skills")
	b.press("Add the skill", object{"name": "release-notes", "description": "Write release notes from merged changes", "content": "List the changes.\nGroup them by area.\n"})
	b.open(page + "/skills?name=release-notes")
	requireText(t, "the history", b.press("Save", object{"content": skillText("release-notes", "List the changes.\nPut upgrade steps first.")}), "+Put upgrade steps first.")
	b.shoot("skill")
	requireText(t, "the skill", b.press("Go back to version 1", nil), "Group them by area.")
	b.open(page + "/servers")
	b.press("Add the server", object{"name": "docs", "transport_type": "stdio", "transport_config": `{"command": "docs-mcp"}`})
	for key, value := range map[string]string{"deploys": "We deploy on Tuesdays.", "database": "Billing runs on PostgreSQL; migrations go through review.", "reviews": "Two approvals for schema changes."} {
		b.open(page + "/memory")
		b.press("Remember it", object{"key": key, "value": value})
	}
	b.open(page + "/memory?key=deploys")
	requireText(t, "the history", b.press("Save", object{"value": "We deploy on Thursdays, after the freeze."}), "Tuesdays", "Thursdays")
	b.shoot("one-memory")
	b.open(page + "/memory")
	if found := b.press("Search", object{"search": "freeze"}); !strings.Contains(found, "deploys") || strings.Contains(found, "approvals") {
		t.Errorf("the search found: %s", found)
	}
	b.open(page + "/canvas")
	b.press("Start the run", object{"name": "Release 12"})
	requireText(t, "the canvas", b.press("Add the document", object{"name": "Checklist", "slug": "checklist", "content": "# Steps\nTag it."}), "Checklist")
	requireText(t, "the document", b.open(b.evaluate(`document.querySelector("section p a").href`)), "Tag it.", "version 1")
	b.shoot("document")
	requireText(t, "a wrong address", b.open(page+"/nothing"), "no such page")
	b.shoot("problem")
	b.open(page + "/secrets")
	b.press("Store it", object{"name": "TRACKER_TOKEN", "value": canary, "allowed_hosts": "tracker.example.test"})
	b.open(page + "/keys")
	b.press("Make the key", object{"name": "laptop"})
	b.shoot("once")
	agent := book{caller{h, b.evaluate(`document.getElementById("once").textContent`)}, filepath.Base(page), ""}
	requireText(t, "the corrected memory", agent.tool("read_memory", object{"key": "deploys"}).Body, "Thursdays")
	b.open(page + "/sharing")
	b.press("Save", object{"visibility": "public"})
	b.press("Invite an editor", nil)
	invitation := b.evaluate(`document.getElementById("once").textContent`)
	b.open(h.URL + "/explore")
	requireText(t, "the stars", b.press("☆", nil), "★ 1")

	for _, path := range append([]string{"../../explore", "../../settings"}, playbookTabs...) {
		b.screen(1100, "light")
		b.open(page + "/" + path)
		b.shoot(filepath.Base(path))
		equal(t, "the secret on "+path, strings.Contains(b.evaluate("document.documentElement.outerHTML"), canary), false)
		equal(t, "fields without a label on "+path, b.evaluate(`[...document.querySelectorAll("input:not([type=hidden]),textarea,select")].filter(f => !f.labels.length && !f.ariaLabel).length`), "0")
		b.screen(375, "dark")
		equal(t, path+" fits a phone", b.evaluate("document.documentElement.scrollWidth <= 375"), "true")
		b.shoot("phone-" + filepath.Base(path))
	}
	b.press("Sign out", nil)
	b.screen(1100, "light")
	b.open(invitation)
	b.shoot("invitation")
	requireText(t, "the editor's page", b.press("Make the account", object{"name": "editor", "password": password}), "Platform team")
	equal(t, "secrets for an editor", strings.Contains(b.open(page+"/secrets"), "TRACKER_TOKEN"), false)
	b.press("Sign out", nil)
	b.open(h.URL + "/login?next=" + url.QueryEscape(strings.TrimPrefix(page, h.URL)+"/memory"))
	b.shoot("login")
	requireText(t, "the page after signing in", b.press("Sign in", object{"name": "owner", "password": password}), "deploys")
	for name, content := range snapshot(t, h.Path("hub")) {
		equal(t, "the password or secret in "+name, strings.Contains(content, password) || strings.Contains(content, canary), false)
	}
}

// signedIn makes the first account through its form, and returns its cookie and its forms' token.
func signedIn(h *runningHub) (cookie, token string) {
	anyone := caller{h, ""}
	set := anyone.want(http.StatusSeeOther, "POST "+strings.TrimPrefix(h.FirstURL, h.URL), "name=owner&password=long+enough+now").Header.Get("Set-Cookie")
	requireText(h.t, "the cookie", set, "HttpOnly", "SameSite=Lax")
	cookie, _, _ = strings.Cut(set, ";")
	return cookie, regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(anyone.want(200, "GET /", nil, "Cookie", cookie).Body)[1]
}

func TestFormsRefuseOtherSitesAndGuessing(t *testing.T) {
	t.Parallel()
	h := newHub(t, "").start()
	anyone := caller{h, ""}
	cookie, token := signedIn(h)
	anyone.want(403, "POST /do/create_playbook", "name=x", "Cookie", cookie)
	anyone.want(403, "POST /do/create_playbook", "name=x&csrf="+token, "Cookie", cookie, "Sec-Fetch-Site", "cross-site")
	anyone.want(401, "GET /api/manage/playbooks", nil, "Cookie", cookie)
	next := anyone.want(303, "POST /do/create_playbook", "name=x&next=//elsewhere.example.test&csrf="+token, "Cookie", cookie).Header.Get("Location")
	equal(t, "a way to another site", strings.Contains(next, "elsewhere"), false)
	equal(t, "the first link again", anyone.try("POST "+strings.TrimPrefix(h.FirstURL, h.URL), "name=second&password=long+enough+now").Header.Get("Set-Cookie"), "")
	status := 0
	for tries := 0; tries < 40 && status != http.StatusTooManyRequests; tries++ {
		status = anyone.try("POST /login", "name=owner&password=a+wrong+guess").Status
	}
	equal(t, "the status after many guesses", status, http.StatusTooManyRequests)
}

func TestTextStaysTextInPages(t *testing.T) {
	t.Parallel()
	h := newHub(t, "").start()
	cookie, token := signedIn(h)
	made := caller{h, ""}.want(200, "POST /do/create_user_key", "name=k&csrf="+token, "Cookie", cookie).Body
	b := caller{h, regexp.MustCompile(`id="once">([^<]+)`).FindStringSubmatch(made)[1]}.newBook("public")
	const markup = `"'></textarea><marked onload=x>`
	b.do("PUT "+b.path, object{"name": markup, "description": markup, "instructions": markup, "persona_name": markup, "persona_system_prompt": markup, "tags": []string{markup}})
	b.do("POST "+b.path+"/skills", object{"name": "s", "description": markup, "content": markup})
	b.tool("update_skill", object{"skill_id": "s", "content": markup + markup})
	b.do("POST "+b.path+"/mcp-servers", object{"name": "s", "description": markup, "transport_type": "stdio", "transport_config": object{"command": markup}})
	b.tool("write_memory", object{"key": markup, "value": markup, "summary": markup, "tags": []string{markup}})
	b.tool("create_run", object{"name": markup})
	b.withKey(object{"name": markup, "role": "viewer"})
	pages := []string{"/", "/explore", "/explore?search=" + url.QueryEscape(markup)}
	for _, tab := range append(playbookTabs, "skills?name=s", "memory?key="+url.QueryEscape(markup)) {
		pages = append(pages, "/playbooks/"+b.guid+"/"+tab)
	}
	for _, page := range pages {
		r := b.want(200, "GET "+page, nil, "Cookie", cookie)
		requireText(t, page, r.Body+r.Header.Get("Content-Security-Policy"), "&lt;marked", "default-src 'none'", "frame-ancestors 'none'")
		equal(t, "markup on "+page, strings.Contains(r.Body, "<marked"), false)
	}
}
