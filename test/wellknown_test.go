package test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/kitbag/kitbag/internal/clitest"
	"github.com/kitbag/kitbag/internal/playbook/wellknown"
)

const publishedSkill = "---\r\nname: lint\r\ndescription: Lints\r\nx-extra:   [kept]\r\n---\r\nBody."

func site(t *testing.T, files map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content, found := files[r.URL.Path]; {
		case !found:
			http.NotFound(w, r)
		case content == "stall":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func archiveSite(archive string) map[string]string {
	return map[string]string{"/lint.archive": archive, "/.well-known/agent-skills/index.json": asJSON(wellknown.Index{Schema: wellknown.Schema,
		Skills: []wellknown.Entry{{Name: "lint", Description: "Lints", Type: "archive", URL: "/lint.archive", Digest: wellknown.Digest([]byte(archive))}}})}
}

func tarball(extra tar.Header) string {
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(compressor)
	_ = archive.WriteHeader(&tar.Header{Name: "./SKILL.md", Size: int64(len(publishedSkill)), Mode: 0o644})
	_, _ = archive.Write([]byte(publishedSkill))
	_ = archive.WriteHeader(&extra)
	_, _ = archive.Write(make([]byte, extra.Size))
	_, _ = archive.Close(), compressor.Close()
	return packed.String()
}

func TestInstallFromBothIndexVersions(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, content := range map[string]string{"SKILL.md": publishedSkill, "scripts/run.sh": ""} {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		file, _ := archive.CreateHeader(header)
		_, _ = file.Write([]byte(content))
	}
	_ = archive.Close()
	for name, files := range map[string]map[string]string{
		"tar": archiveSite(tarball(tar.Header{Name: "scripts/run.sh", Mode: 0o4755})),
		"zip": archiveSite(zipped.String()),
		"0.1.0": {"/.well-known/skills/index.json": `{"skills": [{"name": "lint", "description": "Lints", "files": ["SKILL.md", "scripts/run.sh"]}]}`,
			"/.well-known/skills/lint/SKILL.md": publishedSkill, "/.well-known/skills/lint/scripts/run.sh": "#!/bin/sh"},
	} {
		h := clitest.NewHome(t)
		found := h.Run("skills", "search", site(t, files), "--source", "well-known")
		identifier := strings.TrimSpace(found[strings.Index(found, "well-known:"):])
		requireText(t, name, h.Run("skills", "install", identifier, "--to", "claude-code,hermes", "--yes"), "scripts/run.sh")
		requireSettled(t, report(t, h, "skills", "install", identifier, "--to", "claude-code,hermes"))
		if info, err := os.Stat(h.Path(".claude/skills/lint/scripts/run.sh")); err != nil || info.Mode()&(0o100|os.ModeSetuid) != 0o100 || h.Read(".claude/skills/lint/SKILL.md") != publishedSkill {
			t.Errorf("%s: the skill did not arrive as it was: %v", name, err)
		}
		if h.Run("undo", "--yes"); h.Read(".claude/skills/lint/SKILL.md") != "" {
			t.Errorf("%s: undo left the skill", name)
		}
	}
}

func TestHostileSitesAreRefused(t *testing.T) {
	altered := func(archive string) map[string]string {
		files := archiveSite("something else")
		files["/lint.archive"] = archive
		return files
	}
	elsewhere := archiveSite("")
	elsewhere["/.well-known/agent-skills/index.json"] = strings.Replace(elsewhere["/.well-known/agent-skills/index.json"], "/lint.archive", site(t, nil)+"/x", 1)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"parent path":   {archiveSite(tarball(tar.Header{Name: "../../escape"})), "outside its folder"},
		"absolute path": {archiveSite(tarball(tar.Header{Name: "/tmp/escape"})), "outside its folder"},
		"backslash":     {archiveSite(tarball(tar.Header{Name: `..\escape`})), "outside its folder"},
		"link":          {archiveSite(tarball(tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "../.."})), "is a link"},
		"hard link":     {archiveSite(tarball(tar.Header{Name: "link", Typeflag: tar.TypeLink, Linkname: "SKILL.md"})), "is a link"},
		"twice":         {archiveSite(tarball(tar.Header{Name: "skill.md"})), "twice"},
		"oversized":     {archiveSite(tarball(tar.Header{Name: "big", Size: 51 << 20})), "more than 50 MB"},
		"wrong digest":  {altered("x"), "does not match the digest"},
		"stalled":       {altered("stall"), "sent nothing for"},
		"other site":    {elsewhere, "only the site that you named"},
		"listed path":   {map[string]string{"/.well-known/skills/index.json": `{"skills": [{"name": "a", "files": ["../x"]}]}`}, "outside its folder"},
		"name":          {map[string]string{"/.well-known/skills/index.json": `{"skills": [{"name": "../a"}]}`}, "its name"},
		"no index":      {nil, "found no index"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := clitest.NewHome(t)
			result := h.Try("skills", "install", "well-known:"+site(t, c.files), "--yes")
			requireText(t, "the error", result.Stderr, c.want)
			if left, _ := os.ReadDir(h.Dir); result.Status != 1 || len(left) > 0 {
				t.Errorf("exit status %d, and left %v", result.Status, left)
			}
		})
	}
}
