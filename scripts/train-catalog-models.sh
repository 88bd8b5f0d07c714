#!/bin/sh
# Rebuilds the built-in catalogue models, chile and japan.
#
# Usage: scripts/train-catalog-models.sh DIR
#
# DIR holds two exports of the USGS ComCat catalogue, described in
# docs/forecast-accuracy.md. Mc is estimated from the years before the test period.
set -eu

data=$(cd "${1:?usage: $0 DIR}" && pwd)
cd "$(dirname "$0")/.."

go run ./cmd/streamd train catalog "$data/chile_usgs_1970_2019.csv" \
	--box=-36,-32.5,-72.5,-70 --from 1980-01-01 --out model/builtin/chile.zip
go run ./cmd/streamd train catalog "$data/japan_usgs_2000_2026.csv" \
	--box=30,46,130,150 --from 2000-01-01 --out model/builtin/japan.zip
