package rest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/wire"
)

// Published files are other people's. Were one ever shown as a page, this policy would keep it from running or reaching the hub's origin.
var (
	sandboxed    = []string{"sandbox; default-src 'none'"}
	anyOrigin    = []string{"*"}
	revalidating = []string{"public, no-cache"}
)

func mountPublished(mux *http.ServeMux, f *wire.Front) {
	for _, prefix := range []string{"GET /.well-known/", "GET /playbooks/{guid}/.well-known/"} {
		for folder, archives := range map[string]bool{"skills": false, "agent-skills": true} {
			serve := func(w http.ResponseWriter, r *http.Request) {
				asset, err := f.Published(r.Context(), hub.Address{GUID: r.PathValue("guid"), Archives: archives, Path: cmp.Or(r.PathValue("path"), "index.json")})
				header := w.Header()
				if header["Access-Control-Allow-Origin"] = anyOrigin; err != nil {
					// Only misses reach the database, so only they count against a caller's rate.
					f.Fail(w, cmp.Or(f.Admit(r, hub.Caller{}), err))
					return
				}
				header["Content-Security-Policy"], header["Cache-Control"], header["Etag"] = sandboxed, revalidating, []string{asset.ETag}
				if strings.Contains(r.Header.Get("If-None-Match"), asset.ETag) {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				header["Content-Type"], header["Content-Length"] = []string{asset.Type}, []string{strconv.Itoa(len(asset.Body))}
				_, _ = w.Write(asset.Body)
			}
			mux.HandleFunc(prefix+folder, serve)
			mux.HandleFunc(prefix+folder+"/{path...}", serve)
		}
	}
}
