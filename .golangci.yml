version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [streamd]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The table of docs/architecture.md. Each rule lists what a row may import of this module.
    depguard:
      rules:
        bottom:
          list-mode: lax
          files:
            - "${base-path}/wire/**"
            - "${base-path}/internal/delimited/**"
            - "!$test"
          deny: &module [{pkg: github.com/labquake/streamd, desc: see docs/architecture.md}]
          allow: [github.com/labquake/streamd/internal/delimited/internal]
        dsp:
          list-mode: lax
          files:
            - "${base-path}/dsp/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/dsp
        catalog:
          list-mode: lax
          files:
            - "${base-path}/catalog/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/delimited
        ingest:
          list-mode: lax
          files:
            - "${base-path}/ingest/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/delimited
        kinds-of-model:
          list-mode: lax
          files:
            - "${base-path}/model/trees/**"
            - "${base-path}/model/network/**"
            - "${base-path}/model/etas/**"
            - "${base-path}/model/stack/**"
            - "${base-path}/model/tracker/**"
            - "${base-path}/model/internal/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/model/trees
            - github.com/labquake/streamd/model/network
            - github.com/labquake/streamd/model/etas
            - github.com/labquake/streamd/model/stack
            - github.com/labquake/streamd/model/tracker
            - github.com/labquake/streamd/model/internal
        model:
          list-mode: lax
          files:
            - "${base-path}/model/**"
            - "!${base-path}/model/lab/**"
            - "!${base-path}/model/forecast/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/dsp
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/delimited
            - github.com/labquake/streamd/model$
            - github.com/labquake/streamd/model/builtin
            - github.com/labquake/streamd/model/trees
            - github.com/labquake/streamd/model/network
            - github.com/labquake/streamd/model/etas
            - github.com/labquake/streamd/model/stack
            - github.com/labquake/streamd/model/tracker
            - github.com/labquake/streamd/model/internal
        forecast:
          list-mode: lax
          files:
            - "${base-path}/model/forecast/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/dsp
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/delimited
            - github.com/labquake/streamd/model$
            - github.com/labquake/streamd/model/builtin
            - github.com/labquake/streamd/model/trees
            - github.com/labquake/streamd/model/network
            - github.com/labquake/streamd/model/etas
            - github.com/labquake/streamd/model/stack
            - github.com/labquake/streamd/model/tracker
            - github.com/labquake/streamd/model/internal
            - github.com/labquake/streamd/model/forecast
        lab:
          list-mode: lax
          files:
            - "${base-path}/model/lab/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/dsp
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/delimited
            - github.com/labquake/streamd/model$
            - github.com/labquake/streamd/model/builtin
            - github.com/labquake/streamd/model/trees
            - github.com/labquake/streamd/model/network
            - github.com/labquake/streamd/model/etas
            - github.com/labquake/streamd/model/stack
            - github.com/labquake/streamd/model/tracker
            - github.com/labquake/streamd/model/internal
            - github.com/labquake/streamd/model/lab
        web:
          list-mode: lax
          files:
            - "${base-path}/internal/web/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/wire
        client:
          list-mode: lax
          files:
            - "${base-path}/internal/client/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/wire
            - github.com/labquake/streamd/internal/client
            - github.com/labquake/streamd/internal/delimited
        examples:
          list-mode: lax
          files:
            - "${base-path}/examples/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/labquake/streamd/dsp
            - github.com/labquake/streamd/catalog
            - github.com/labquake/streamd/ingest
            - github.com/labquake/streamd/model
            - github.com/labquake/streamd/wire
        pipeline:
          files:
            - "${base-path}/wire/**"
            - "${base-path}/dsp/**"
            - "${base-path}/catalog/**"
            - "${base-path}/ingest/**"
            - "${base-path}/model/**"
            - "!${base-path}/ingest/publish/**"
            - "!$test"
          deny:
            - {pkg: github.com/nats-io, desc: a replay must give the live result}
            - {pkg: github.com/rs/zerolog, desc: the pipeline returns what it has to say}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # avo programs read like assembly only with its instructions unqualified.
      - {path: _generate/, text: dot-imports}

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
