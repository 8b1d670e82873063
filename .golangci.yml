version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert, usetesting]
  settings:
    misspell:
      mode: restricted
    depguard:
      rules:
        protocol:
          files: ["**/protocol/**", "!$test"]
          deny:
            - {pkg: delta/store, desc: imports run daemon → store → task → protocol}
            - {pkg: delta/daemon, desc: imports run daemon → store → task → protocol}
            - {pkg: delta/task, desc: imports run daemon → store → task → protocol}
            - {pkg: delta/agent, desc: protocol is the bottom layer}
            - {pkg: delta/tui, desc: protocol is the bottom layer}
        task:
          files: ["**/task/*.go", "!$test"]
          list-mode: strict
          allow: [cmp, slices, strings, time, delta/protocol$]
        store:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: delta/daemon, desc: imports run daemon → store → task → protocol}
            - {pkg: delta/agent, desc: imports run daemon → store → task → protocol}
        clients:
          files: ["**/tui/**", "**/agent/**", "**/cmd/deltatui/**", "!$test"]
          deny:
            - {pkg: delta/store, desc: clients must work against a remote daemon}
            - {pkg: delta/daemon, desc: clients must work against a remote daemon}
            - {pkg: delta/task, desc: a task's stage and ownership come from the daemon}
        sql:
          files: ["!**/store/**", "!**/bench/**", "!**/daemontest/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: all SQL lives in store}
        terminal:
          files: ["!**/tui/**", "!**/cmd/deltatui/**", "!$test"]
          deny:
            - {pkg: github.com/charmbracelet/bubbletea, desc: importing it queries the terminal at start-up}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [revive], text: "dot-imports|unused-parameter"}
      # Refused returns the refusal that it has just checked. exclude-functions does not see through a dot import.
      - {linters: [errcheck], path: _test\.go, source: '\bRefused\('}
formatters:
  enable: [gofmt]
