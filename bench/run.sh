#!/usr/bin/env bash
# Runs main.py with the pinned Python, and the system's programs ahead of the toolchain's.
set -euo pipefail

export PYTHONDONTWRITEBYTECODE=1 PATH=/usr/bin:/bin:$PATH
exec "$(readlink -f ../python/python)" bench/main.py "$@"
