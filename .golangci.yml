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
        engines:
          files: ["**/store/engine/**", "**/store/sqlite/**", "**/store/postgres/**", "!$test"]
          deny:
            - {pkg: delta/store$, desc: the store imports its engines}
            - {pkg: delta/store/sqlite, desc: an engine knows no other}
            - {pkg: delta/store/postgres, desc: an engine knows no other}
            - {pkg: delta/task, desc: an engine knows nothing of tasks}
        above-the-store:
          files: ["!**/store/**", "!$test"]
          deny:
            - {pkg: delta/store/engine, desc: only the store talks to an engine}
            - {pkg: delta/store/sqlite, desc: only the store talks to an engine}
            - {pkg: delta/store/postgres, desc: only the store talks to an engine}
        sqlite-driver:
          files: ["!**/store/sqlite/**", "!**/bench/**", "!$test"]
          deny:
            - {pkg: modernc.org, desc: the driver belongs to store/sqlite}
        postgres-driver:
          files: ["!**/store/postgres/**", "!**/bench/**", "!**/daemontest/**", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: the driver belongs to store/postgres}
        clients:
          files: ["**/tui/**", "**/agent/**", "**/cmd/deltatui/**", "!$test"]
          deny:
            - {pkg: delta/store, desc: clients must work against a remote daemon}
            - {pkg: delta/daemon, desc: clients must work against a remote daemon}
            - {pkg: delta/task, desc: a task's stage and ownership come from the daemon}
        command-line:
          files: ["**/cmd/deltad/**", "!$test"]
          deny:
            - {pkg: delta/store, desc: the command line only parses and prints; see daemon/maintenance.go}
        runner-parts:
          files: ["**/agent/runner/*/**", "!$test"]
          deny:
            - {pkg: delta/agent/runner$, desc: the runner imports its parts}
        runner-landing:
          files: ["**/agent/runner/landing/**", "!$test"]
          deny:
            - {pkg: delta/agent/runner/harness, desc: imports run harness → landing → workspace → sandbox → git}
        runner-workspace:
          files: ["**/agent/runner/workspace/**", "!$test"]
          deny:
            - {pkg: delta/agent/runner/harness, desc: imports run harness → landing → workspace → sandbox → git}
            - {pkg: delta/agent/runner/landing, desc: imports run harness → landing → workspace → sandbox → git}
        runner-sandbox:
          files: ["**/agent/runner/sandbox/**", "!$test"]
          deny:
            - {pkg: delta/agent/runner/harness, desc: imports run harness → landing → workspace → sandbox → git}
            - {pkg: delta/agent/runner/landing, desc: imports run harness → landing → workspace → sandbox → git}
            - {pkg: delta/agent/runner/workspace, desc: imports run harness → landing → workspace → sandbox → git}
        runner-git:
          files: ["**/agent/runner/git/*.go", "!$test"]
          deny:
            - {pkg: delta/agent, desc: git is the runner's bottom layer}
        sql:
          files: ["!**/store/**", "!**/bench/**", "!**/daemontest/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: all SQL lives in store}
        console-parts:
          files: ["**/tui/*/**", "!$test"]
          deny:
            - {pkg: delta/tui$, desc: a screen reaches the root model only through screen.Host}
            - {pkg: delta/tui/screens, desc: only the root model imports a screen; see screen.Links}
        console-widgets:
          files: ["**/tui/widget/**", "!$test"]
          deny:
            - {pkg: delta/tui/screen, desc: a widget knows no screen}
        console-data:
          files: ["**/tui/data/**", "!$test"]
          deny:
            - {pkg: delta/tui/look, desc: data draws nothing}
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
