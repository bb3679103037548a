version: "2"
linters:
  enable: [depguard, errorlint, nolintlint, unconvert, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # Messages name products, which start with a capital.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/{kit,edit,markdown,parallel}/*.go", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag, desc: the model and the editors depend on nothing of ours }
        core:
          files: ["**/internal/{secret,disk,plan,reconcile,apply}/*.go", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/agent, desc: the core knows no agent }
            - { pkg: github.com/kitbag/kitbag/internal/transfer, desc: the core knows no job }
            - { pkg: net/http, desc: local work uses no network }
        reconciler:
          files: ["**/internal/reconcile/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the reconciler is pure }
            - { pkg: github.com/kitbag/kitbag/internal/disk, desc: the reconciler is pure }
        engine:
          files: ["**/internal/transfer/*.go", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/agent/registry, desc: the engine names no agent }
            - { pkg: github.com/kitbag/kitbag/internal/agent/hermes, desc: the engine names no agent }
            - { pkg: github.com/kitbag/kitbag/internal/agent/coding, desc: the engine names no agent }
            - { pkg: github.com/kitbag/kitbag/internal/agent/openclaw, desc: the engine names no agent }
            - { pkg: github.com/kitbag/kitbag/internal/agent/bots, desc: the engine names no agent }
            - { pkg: github.com/kitbag/kitbag/internal/agent/store, desc: the engine names no agent }
        adapters:
          files: ["**/internal/agent/**", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/apply, desc: adapters describe and never write }
            - { pkg: github.com/kitbag/kitbag/internal/transfer, desc: adapters know no job }
            - { pkg: net/http, desc: local work uses no network }
        below-the-command-line:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/clitest/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: only the command line knows flags }
            - { pkg: github.com/kitbag/kitbag/internal/cli/, desc: only the command line prints }
        local:
          files: ["**/internal/**", "!**/internal/hub/**", "!**/internal/cli/hubcmd/**"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/hub, desc: clients reach a hub over HTTP }
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
