version: 2
project_name: kitbag
before:
  hooks:
    - go run ./tools/docgen -package .cache/package
builds:
  - main: ./cmd/kitbag
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/kitbag/kitbag/internal/version.release={{.Version}}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - { src: .cache/package/completions/*, dst: completions }
      - { src: .cache/package/man/*, dst: man }
nfpms:
  - formats: [deb, rpm]
    description: Move what you have taught an AI agent to another, keep it in step, and share it
    maintainer: The kitbag authors
    license: MIT
    contents:
      - { src: .cache/package/man/*, dst: /usr/share/man/man1/ }
      - { src: .cache/package/completions/kitbag.bash, dst: /usr/share/bash-completion/completions/kitbag }
      - { src: .cache/package/completions/kitbag.zsh, dst: /usr/share/zsh/vendor-completions/_kitbag }
      - { src: .cache/package/completions/kitbag.fish, dst: /usr/share/fish/vendor_completions.d/kitbag.fish }
      - { src: packaging/kitbag-hub.service, dst: /usr/lib/systemd/system/kitbag-hub.service }
changelog:
  disable: true
