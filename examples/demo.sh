#!/usr/bin/env bash
# Does by hand what a user would: preload, send SIGUSR2, report.
# usage: demo.sh HELDMEM JAVA CLASS_FILE
set -euo pipefail

heldmem=$(readlink -f "$1")
java=$(readlink -f "$2")
classes=$(dirname "$3")
service=$(basename "$3" .class)
library=$(dirname "$(dirname "$heldmem")")/lib/libheldmem.so
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

show() { printf '\n$ %s\n' "$*"; }

show "LD_PRELOAD=libheldmem.so java $service &"
coproc SERVICE { LD_PRELOAD=$library HELDMEM_DIR=$folder exec "$java" -cp "$classes" "$service"; }
pid=$!
read -r -u "${SERVICE[0]}" line
echo "$line"

show "kill -USR2 $pid"
kill -USR2 "$pid"
for _ in {1..200}; do
  compgen -G "$folder/*.pb.gz" >/dev/null && break
  sleep 0.05
done

show "heldmem report $(basename "$folder"/*.pb.gz)"
"$heldmem" report "$folder"/*.pb.gz

# Unlike the snapshot, the page stays.
page=$(mktemp -d "${TMPDIR:-/tmp}/heldmem-demo-XXXXXX")/report.html
show "heldmem report --format html -o report.html $(basename "$folder"/*.pb.gz)"
"$heldmem" report --format html -o "$page" "$folder"/*.pb.gz
echo "Open this in a browser for the flame graphs: $page"
echo
echo >&"${SERVICE[1]}"
wait "$pid"
