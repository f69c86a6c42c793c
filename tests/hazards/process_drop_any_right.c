// When a single-threaded program has given up a right, by any call, no task has
// that right.
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

#include "tasks.h"

int capset(cap_user_header_t header, cap_user_data_t data);

enum { NOBODY = 65534, WAYS = 22 };

static const char* drop(int way) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct none[2] = {0};
  const gid_t group = NOBODY;
#define WAY(call)      \
  if (way-- == 0) {    \
    MUST((call) == 0); \
    return #call;      \
  }
  WAY(setuid(NOBODY))
  WAY(setgid(NOBODY))
  WAY(seteuid(NOBODY))
  WAY(setegid(NOBODY))
  WAY(setreuid(NOBODY, NOBODY))
  WAY(setregid(NOBODY, NOBODY))
  WAY(setresuid(NOBODY, NOBODY, NOBODY))
  WAY(setresgid(NOBODY, NOBODY, NOBODY))
  WAY(setfsuid(NOBODY))
  WAY(setfsgid(NOBODY))
  WAY(setgroups(1, &group))
  WAY(initgroups("no such user", NOBODY))
  WAY(capset(&header, none))
  WAY(prctl(PR_CAPBSET_DROP, CAP_CHOWN, 0, 0, 0))
  WAY(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
  WAY(syscall(SYS_setuid, NOBODY))
  WAY(syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY))
  WAY(syscall(SYS_setgroups, 1, &group))
  WAY(syscall(SYS_setfsuid, NOBODY))
  WAY(syscall(SYS_capset, &header, none))
  WAY(syscall(SYS_prctl, PR_CAPBSET_DROP, CAP_CHOWN, 0, 0, 0))
  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const struct sock_fprog filter = {1, &allow};
  WAY(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
  leave(EXIT_FAILURE, "there are fewer ways");
}

int main(void) {
  if (getuid() != 0) SKIP_FOR_WANT_OF("root");
  make_snapshots_slow(2000);
  for (int way = 0; way < WAYS; way++) {
    const pid_t child = must_fork();
    if (child == 0) {
      // Untouched memory brings the limit's thread, and a long wait the
      // timer's.
      for (int i = 0; i < 8; i++) MUST(malloc(64 * MIB));
      struct pollfd writable = {STDOUT_FILENO, POLLOUT, 0};
      poll(&writable, 1, -1);
      start_snapshot();
      check_tasks_have_my_rights(drop(way));
      _exit(0);
    }
    expect_clean_exit(child, "a child that drops a right");
  }
}
