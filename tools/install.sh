#!/usr/bin/env bash
# Installs heldmem. Bazel passes the built tree, and the user the prefix.
set -euo pipefail

command=$1
shift
if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
  echo "usage: tools/bazel run //:install -- PREFIX" >&2
  exit 2
fi
prefix=${1/#\~\//$HOME/}
[[ $prefix == /* ]] || prefix=${BUILD_WORKING_DIRECTORY:-$PWD}/$prefix

tree=$(dirname "$(dirname "$command")")
(cd "$tree" && find -L . -type f) | while read -r file; do
  mode=755
  [[ $file == ./share/* || $file == ./include/* ]] && mode=644
  # Renamed into place, so that programs that have the old library mapped are not harmed.
  install -D -m "$mode" "$tree/$file" "$prefix/$file.new"
  mv -f "$prefix/$file.new" "$prefix/$file"
done
echo "Installed. Try: ${prefix%/}/bin/heldmem run -- YOUR_PROGRAM"
