#!/usr/bin/env bash
# Runs table.py among its runfiles, from `bazel run` or straight from bazel-bin.
set -euo pipefail

export BUILD_WORKING_DIRECTORY=${BUILD_WORKING_DIRECTORY:-$PWD}
cd "$0.runfiles/heldmem"
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/tests:$PWD/tests/corpus
exec "$(readlink -f ../python/python)" -m table "$@"
