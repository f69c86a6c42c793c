#!/usr/bin/env bash
# Packs the built tree. The same input gives the same bytes.
# usage: AR=PATH VERSION="heldmem 1.0" pack.sh (OUT.tar.gz | OUT.deb) TREE/bin/heldmem DOCUMENT...
set -euo pipefail
export LC_ALL=C
umask 022

out=$1 command=$2
shift 2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# lay_out PREFIX DOCUMENT...
lay_out() {
  local prefix=$1 file
  mkdir -p "$prefix"
  cp -RL "${command%/bin/heldmem}/." "$prefix"
  for file in "${@:2}"; do install -D "$file" "$prefix/share/doc/heldmem/$file"; done
  chmod -R 755 "$prefix"
  find "$prefix/share" "$prefix/include" -type f -exec chmod 644 {} +
}

# archive FOLDER MEMBER
archive() {
  (cd "$1" && find "$2" -print0 | sort -z |
    tar --create --format=gnu --null --no-recursion --files-from=- \
      --owner=0 --group=0 --numeric-owner --mtime=2026-01-01T00:00Z) | gzip --no-name
}

# Of the command, by e_machine in its ELF header.
debian_architecture() {
  case $(($(od -An -tu2 -j18 -N2 "$command"))) in
    62) echo amd64 ;;
    183) echo arm64 ;;
  esac
}

write_control() {
  cat <<CONTROL
Package: heldmem
Version: ${VERSION#* }
Architecture: $(debian_architecture)
Maintainer: The heldmem maintainers
Installed-Size: $(du -sk --apparent-size "$stage/data" | cut -f 1)
Depends: libc6 (>= 2.17)
Recommends: libstdc++6
Section: devel
Priority: optional
Description: shows who holds a program's native memory
 A library to preload in front of glibc's malloc, jemalloc or mimalloc, and a
 command that reports on the snapshots that it takes.
CONTROL
}

if [[ $out == *.tar.gz ]]; then
  lay_out "$stage/heldmem" "$@"
  archive "$stage" heldmem >"$out"
  exit
fi

lay_out "$stage/data/usr" "$@"
share=$stage/data/usr/share
gzip -9 --no-name "$share/man/man1/heldmem.1"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
cat "$share/doc/heldmem/"{THIRD-PARTY,LICENSE} >"$share/doc/heldmem/copyright"
mkdir "$stage/control"
write_control >"$stage/control/control"
(cd "$stage/data" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$stage/control/md5sums"
echo 2.0 >"$stage/debian-binary"
archive "$stage/control" . >"$stage/control.tar.gz"
archive "$stage/data" . >"$stage/data.tar.gz"
"$AR" rcD "$out" "$stage/"{debian-binary,control.tar.gz,data.tar.gz}
