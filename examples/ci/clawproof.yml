# Copy to .github/workflows/. It expects openclaw/openclaw.json and clawproof-baseline.json in the repository,
# and Clawproof among the devDependencies of package.json.
name: Clawproof

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  scan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      CLAWPROOF_CACHE: ${{ github.workspace }}/.clawproof-cache
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/cache@v4
        with:
          path: .clawproof-cache
          key: clawproof-${{ runner.os }}-${{ hashFiles('package-lock.json') }}
      - name: Install
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          # Ubuntu 24.04 keeps user namespaces, which the sandbox needs, from unprivileged programs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          npm ci
      - name: Scan
        run: npx --no clawproof scan --openclaw openclaw --baseline clawproof-baseline.json --out run
      - name: Report
        id: report
        if: ${{ !cancelled() && hashFiles('run/events.jsonl') != '' }}
        run: |
          npx --no clawproof report run --format markdown >> "$GITHUB_STEP_SUMMARY"
          npx --no clawproof report run --format sarif > clawproof.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          sarif_file: clawproof.sarif
          category: clawproof
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          name: clawproof-run
          path: run
