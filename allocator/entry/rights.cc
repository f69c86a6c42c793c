// Calls that the kernel refuses to a process with several threads, or that take
// rights from the caller which a thread of ours would keep.

#include <grp.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "allocator/hooks/hooks.h"
#include "allocator/threads/own_threads.h"

namespace heldmem {
namespace {

template <typename Function, typename... Args>
int CallAlone(Function* function, Args... args) {
  const StandAside aside;
  return function(args...);
}

}  // namespace

extern "C" {

HELDMEM_EXPORT int unshare(int flags) noexcept {
  return CallAlone(HELDMEM_NEXT(unshare), flags);
}

HELDMEM_EXPORT int setns(int file, int type) noexcept {
  return CallAlone(HELDMEM_NEXT(setns), file, type);
}

HELDMEM_EXPORT int setuid(uid_t user) noexcept {
  return CallAlone(HELDMEM_NEXT(setuid), user);
}

HELDMEM_EXPORT int setgid(gid_t group) noexcept {
  return CallAlone(HELDMEM_NEXT(setgid), group);
}

HELDMEM_EXPORT int seteuid(uid_t user) noexcept {
  return CallAlone(HELDMEM_NEXT(seteuid), user);
}

HELDMEM_EXPORT int setegid(gid_t group) noexcept {
  return CallAlone(HELDMEM_NEXT(setegid), group);
}

HELDMEM_EXPORT int setreuid(uid_t real, uid_t effective) noexcept {
  return CallAlone(HELDMEM_NEXT(setreuid), real, effective);
}

HELDMEM_EXPORT int setregid(gid_t real, gid_t effective) noexcept {
  return CallAlone(HELDMEM_NEXT(setregid), real, effective);
}

HELDMEM_EXPORT int setresuid(uid_t real, uid_t effective,
                             uid_t saved) noexcept {
  return CallAlone(HELDMEM_NEXT(setresuid), real, effective, saved);
}

HELDMEM_EXPORT int setresgid(gid_t real, gid_t effective,
                             gid_t saved) noexcept {
  return CallAlone(HELDMEM_NEXT(setresgid), real, effective, saved);
}

HELDMEM_EXPORT int setfsuid(uid_t user) noexcept {
  return CallAlone(HELDMEM_NEXT(setfsuid), user);
}

HELDMEM_EXPORT int setfsgid(gid_t group) noexcept {
  return CallAlone(HELDMEM_NEXT(setfsgid), group);
}

HELDMEM_EXPORT int setgroups(size_t count, const gid_t* groups) noexcept {
  return CallAlone(HELDMEM_NEXT(setgroups), count, groups);
}

HELDMEM_EXPORT int initgroups(const char* user, gid_t group) {
  return CallAlone(HELDMEM_NEXT(initgroups), user, group);
}

HELDMEM_EXPORT int capset(void* header, const void* sets) noexcept {
  return CallAlone(HELDMEM_NEXT(capset), header, sets);
}

}  // extern "C"
}  // namespace heldmem
