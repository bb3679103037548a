version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, modernize, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling, common-false-positives]
  settings:
    misspell:
      mode: restricted
    # Imports point one way: fronts, then the pipeline, then the model.
    depguard:
      rules:
        model:
          files: ["**/internal/kit/*.go", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag, desc: the model imports nothing of ours }
        pipeline:
          files: ["**/internal/{disk,edit,secret,plan,apply}/**", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/agent, desc: the pipeline knows no agent }
            - { pkg: github.com/kitbag/kitbag/internal/transfer, desc: transfer drives the pipeline }
        local:
          files: ["**/internal/{disk,edit,secret,plan,apply,agent,transfer,doctor,playbook}/**", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/hub, desc: local work never imports the hub }
        fronts:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/clitest/**", "!$test"]
          deny:
            - { pkg: github.com/kitbag/kitbag/internal/cli, desc: only main imports the command line }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kitbag/kitbag]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
