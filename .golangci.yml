version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: receiver-naming
        - name: var-naming
  exclusions:
    rules:
      # A deferred Close has nobody to report to. Those that matter are checked.
      - linters: [errcheck]
        source: '^\s*defer .*Close\('
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
