#!/bin/busybox sh
# shellcheck shell=dash
# The virtual machine's first process. Runs /cases, and writes what they leave to the second disk.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 -o memory_hugetlb_accounting cgroup /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
echo 24 >/proc/sys/vm/nr_hugepages
# Or so small a machine would hold sockets back before the cgroup does.
echo 65536 65536 65536 >/proc/sys/net/ipv4/tcp_mem
ip link set lo up
ulimit -n 8192
disk() {
  until found=$(grep -l "^$1" /sys/block/*/device/serial 2>/dev/null); do sleep 0.1; done
  echo "/dev/$(echo "$found" | cut -d/ -f4)"
}
mkswap "$(disk swap)" && swapon "$(disk swap)"

# run NAME HUGE_PAGE_MODE 'SETTING=VALUE...' COMMAND...
# When the program is ready, it is asked for a snapshot.
run() {
  out=/out/$1 group=/sys/fs/cgroup/$1
  mkdir -p "$out" "$group"
  echo "$2" >/sys/kernel/mm/transparent_hugepage/enabled
  for setting in $3; do echo "${setting#*=}" >"$group/memory.${setting%=*}"; done
  echo "case $1, after $(cut -d' ' -f1 /proc/uptime) s"
  shift 3
  mkfifo /input
  # A case that hangs must not lose the results of the others.
  (sleep 120 && echo "out of time" && echo 1 >"$group/cgroup.kill") &
  guard=$!
  (
    echo 0 >"$group/cgroup.procs"
    LD_PRELOAD=/lib/libheldmem.so HELDMEM_DIR=$out HELDMEM_SEED=1 exec "$@" </input
  ) | (
    exec 3>/input
    grep -q -m1 '^ready$' || exit
    # The kernel brings its figures up to date at least this often.
    sleep 2
    kill -USR2 "$(cat "$group/cgroup.procs")"
    until ls "$out"/*-signal.pb.gz >/dev/null 2>&1; do
      grep -q . "$group/cgroup.procs" || exit
      sleep 0.2
    done
    exec 3>&-
    cat >/dev/null
  )
  kill "$guard"
  cat "$group/memory.events" >"$out/memory.events"
  rm /input
  rmdir "$group"
}

# shellcheck source=/dev/null
. /cases
tar -cf "$(disk results)" -C /out .
sync
poweroff -f
