#!/usr/bin/env bash
# Builds the release archives: scripts/release.sh VERSION [DIR]
# TARGETS="linux/amd64 darwin/arm64" builds only those.
set -euo pipefail
version=${1:?give a version, such as v0.1.0}
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
out=$(mkdir -p "${2:-dist}" && cd "${2:-dist}" && pwd)
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# The binary holds its dependencies, whose licences ask to go with it.
copy_licences() {
  local source='{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}'
  go list -deps -f "$source" ./cmd/streamd | sort -u |
    while read -r module dir; do
      mkdir -p "$1/$module"
      find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
        -exec install -m 644 {} "$1/$module" \;
    done
}

for target in $targets; do
  os=${target%/*} arch=${target#*/}
  name=streamd_${version}_${os}_$arch
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
    go build -trimpath -ldflags "-s -X main.version=$version" -o "$stage/$name/" ./cmd/streamd
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch copy_licences "$stage/$name/licences"
  git archive HEAD README.md CHANGELOG.md LICENSE configs docs examples \
    bench/reference 'internal/web/static/*LICENSE*' | tar -x -C "$stage/$name"
  tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
  echo "$out/$name.tar.gz"
done
(cd "$out" && shasum -a 256 "streamd_${version}"_*.tar.gz >"streamd_${version}_checksums.txt")
