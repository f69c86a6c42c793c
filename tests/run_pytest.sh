#!/usr/bin/env bash
# Runs one file of whole-program tests under Bazel. --test_filter is pytest's -k.
set -euo pipefail

# The system's programs come before a user's wrappers, and not every user's PATH has sbin.
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/tests PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
exec "$(readlink -f ../python/python)" -m pytest --quiet -rs --tb=short -p no:cacheprovider \
  --rootdir=tests --junitxml="$XML_OUTPUT_FILE" -k "${TESTBRIDGE_TEST_ONLY:-}" "$@"
