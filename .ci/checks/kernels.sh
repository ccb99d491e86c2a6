#!/bin/bash
# Checks that the generated kernels are current, and tests them in every instruction set.
set -euo pipefail
cd "$(dirname "$0")/../../internal/engine/kernel"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/fresh"
go vet -C gen .
go run -C gen . -folder "$work/fresh"
for file in "$work"/fresh/*; do
  cmp -s "$file" "${file##*/}" || { echo "${file##*/} is stale: run go generate ./internal/engine/kernel"; exit 1; }
done

go test -c -o "$work/native" .
for kernels in avx512 avx2 go; do
  ESCELL_KERNELS=$kernels "$work/native"
done

export CGO_ENABLED=0
if [ "$(go env GOARCH)" = amd64 ]; then
  # A processor without AVX-512 shows that no AVX2 kernel uses any of it.
  # QEMU reads all lanes of a masked load, so the tests that fence their slices are left out.
  qemu-x86_64 -cpu max,-avx512f "$work/native" -test.run 'Allocates|Values|SameBits'
fi
GOARCH=arm64 go vet .
GOOS=darwin GOARCH=arm64 go vet .
GOARCH=arm64 go test -c -o "$work/arm64" .
qemu-aarch64 "$work/arm64" -test.skip Paired # which has no NEON version

for system in linux darwin windows; do
  for processor in amd64 arm64; do
    GOOS=$system GOARCH=$processor go build .
  done
done
