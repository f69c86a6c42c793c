// Calls that the kernel refuses to a process with several threads, or that take
// rights from the caller which a thread of ours would keep.

#include <grp.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "allocator/hooks/hooks.h"
#include "allocator/threads/own_threads.h"

// Defines NAME, which passes its arguments on with no thread of ours around.
#define HELDMEM_ALONE(NAME, PARAMETERS, ARGUMENTS) \
  extern "C" HELDMEM_EXPORT int NAME PARAMETERS {  \
    const auto next = HELDMEM_NEXT(NAME);          \
    const heldmem::StandAside aside;               \
    return next ARGUMENTS;                         \
  }

HELDMEM_ALONE(unshare, (int flags) noexcept, (flags))
HELDMEM_ALONE(setns, (int file, int type) noexcept, (file, type))
HELDMEM_ALONE(setuid, (uid_t user) noexcept, (user))
HELDMEM_ALONE(setgid, (gid_t group) noexcept, (group))
HELDMEM_ALONE(seteuid, (uid_t user) noexcept, (user))
HELDMEM_ALONE(setegid, (gid_t group) noexcept, (group))
HELDMEM_ALONE(setreuid, (uid_t real, uid_t effective) noexcept,
              (real, effective))
HELDMEM_ALONE(setregid, (gid_t real, gid_t effective) noexcept,
              (real, effective))
HELDMEM_ALONE(setresuid, (uid_t real, uid_t effective, uid_t saved) noexcept,
              (real, effective, saved))
HELDMEM_ALONE(setresgid, (gid_t real, gid_t effective, gid_t saved) noexcept,
              (real, effective, saved))
HELDMEM_ALONE(setfsuid, (uid_t user) noexcept, (user))
HELDMEM_ALONE(setfsgid, (gid_t group) noexcept, (group))
HELDMEM_ALONE(setgroups, (size_t count, const gid_t* groups) noexcept,
              (count, groups))
HELDMEM_ALONE(initgroups, (const char* user, gid_t group), (user, group))
HELDMEM_ALONE(capset, (void* header, const void* sets) noexcept, (header, sets))
