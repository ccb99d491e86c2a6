version: 2
project_name: escell

builds:
  - main: ./cmd/escell
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}} -X main.commit={{.FullCommit}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - files: [LICENSE, THIRD_PARTY.md, README.md, CHANGELOG.md, docs, hosts/qupath/train.groovy]
    format_overrides:
      - goos: windows
        formats: [zip]

changelog:
  disable: true
