#!/bin/bash
# The benchmark at toy size: escell and its peers give the same results. No time is judged.
set -euo pipefail
cd "$(dirname "$0")/../.."
python -m bench --quick step-default plugin memory-go csv-polars start train measure compare
