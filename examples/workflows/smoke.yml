# Checks that reins starts in this repository and that its settings load.
# It needs no model or key. Copy it to .github/workflows/.
name: reins smoke test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  smoke:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      REINS_LOCAL_AI_ENABLED: "false"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install reins
        run: go install github.com/reins/reins/cmd/reins@latest

      # The step fails if any command does. Trust makes reins check every key
      # of .reins/config.json; this job holds no secret for it to misuse.
      - name: Smoke test
        run: |
          export REINS_HOME="$RUNNER_TEMP/reins"
          reins repl --batch <<'SCRIPT'
          health snapshot
          trust grant
          config get
          tool call --name glob --arguments {"pattern": "*"}
          SCRIPT
