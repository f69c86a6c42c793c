#!/bin/busybox sh
# shellcheck shell=dash
# The machine's first process. Runs each line of the console as a script, and marks its end.
/bin/busybox --install -s /bin
export PATH=/opt/heldmem/bin:/t:/usr/bin:/bin HOME=/tmp HELDMEM_DIR=/tmp/snapshots HELDMEM_SEED=1
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/shm && mount -t tmpfs shm /dev/shm
mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
ip link set lo up
stty raw -echo
cd /tmp || exit

# start COMMAND... leaves it running as $pid, with what it printed before "ready" in /tmp/truth.
start() {
  rm -f input truth && mkfifo input
  env "$@" <input >truth &
  pid=$!
  exec 3>input
  until grep -qs '^ready$' truth; do
    kill -0 "$pid" || exit
    sleep 0.1
  done
}

finish() {
  exec 3>&-
  wait "$pid"
}

echo "@end 0"
while read -r line; do
  rm -rf "$HELDMEM_DIR"
  (eval "$(echo "$line" | base64 -d)") </dev/null >/tmp/output 2>&1
  status=$?
  gzip -1 </tmp/output | base64
  echo "@end $status"
done
