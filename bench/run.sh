#!/usr/bin/env bash
# Runs the allocation loops over each backend, bare and wrapped. Further arguments go to them.
set -euo pipefail

lib=$(dirname "$(dirname "$(readlink -f "$1")")")/lib
loops=$2
bare_mimalloc=$(readlink -f "$3")
shift 3

measure() {
  printf '\n%s\n' "$1"
  LD_PRELOAD=$2 "$loops" "${@:3}" 2>/dev/null
}

measure "glibc, bare" "" "$@"
measure "glibc, wrapped" "$lib/libheldmem.so" "$@"
measure "jemalloc, bare" "$lib/heldmem/libjemalloc.so.2" "$@"
measure "jemalloc, wrapped" "$lib/libheldmem.so:$lib/heldmem/libjemalloc.so.2" "$@"
measure "mimalloc, bare" "$bare_mimalloc:$lib/heldmem/libmimalloc.so.3" "$@"
measure "mimalloc, wrapped" "$lib/libheldmem.so:$lib/heldmem/libmimalloc.so.3" "$@"
