// For the test programs that confine themselves.
#ifndef HELDMEM_TESTS_PROGRAMS_SECCOMP_H_
#define HELDMEM_TESTS_PROGRAMS_SECCOMP_H_

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "program.h"

// From here on, the two system calls meet `action`, a SECCOMP_RET_ value.
static inline void Forbid(unsigned first, unsigned second, unsigned action,
                          int all_threads) {
  const int kSeccomp = 317, kSetFilter = 1;
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, action),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  MUST((all_threads
            ? syscall(kSeccomp, kSetFilter, 1, &program)
            : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) == 0);
}

#endif  // HELDMEM_TESTS_PROGRAMS_SECCOMP_H_
