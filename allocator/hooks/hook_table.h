// Every function that heldmem takes over, listed once. The link script, the
// binding to what we hide, and the relinking all derive from this table. A
// listed export that nothing defines does not link.

#ifndef ALLOCATOR_HOOKS_HOOK_TABLE_H_
#define ALLOCATOR_HOOKS_HOOK_TABLE_H_

#include <cstddef>
#include <string_view>

namespace heldmem {

// clang-format off
// Exported, and passed on to the next definition after ours. A name that ends in
// 64 follows its plain form.
inline constexpr std::string_view kLibcHooks[] = {
    // entry/malloc.cc
    "malloc", "free", "calloc", "realloc", "reallocarray", "cfree", "memalign",
    "aligned_alloc", "posix_memalign", "valloc", "pvalloc", "free_sized",
    "free_aligned_sized", "malloc_usable_size", "__libc_malloc", "__libc_free",
    "__libc_calloc", "__libc_realloc", "__libc_memalign", "__libc_valloc",
    "__libc_pvalloc",
    // entry/mapping.cc
    "mmap", "mmap64", "munmap", "mremap", "madvise", "brk", "sbrk",
    // entry/signal.cc
    "sigaction", "signal", "bsd_signal", "ssignal", "sysv_signal",
    "__sysv_signal", "sigset", "sigignore", "sigaltstack",
    // entry/process.cc
    "execve", "execveat", "fexecve", "execv", "execvp", "execvpe", "execl",
    "execle", "execlp", "posix_spawn", "posix_spawnp", "system", "popen",
    "fork", "vfork", "_exit",
    // entry/files.cc
    "open", "open64", "openat", "openat64", "creat", "creat64", "fopen",
    "fopen64", "mkstemp", "mkstemp64", "mkostemp", "mkostemp64", "tmpfile",
    "tmpfile64", "memfd_create", "shm_open", "shmget",
    // entry/threads.cc
    "pthread_create", "pthread_cancel", "pthread_exit", "thrd_exit",
    // entry/rights.cc
    "unshare", "setns", "setuid", "setgid", "seteuid", "setegid", "setreuid",
    "setregid", "setresuid", "setresgid", "setfsuid", "setfsgid", "setgroups",
    "initgroups", "capset",
    // entry/waits.cc
    "sleep", "usleep", "nanosleep", "clock_nanosleep", "poll", "__poll_chk",
    "ppoll", "__ppoll_chk", "select", "pselect", "epoll_wait", "epoll_pwait",
    "sigtimedwait", "pause", "sigsuspend", "sigwaitinfo", "sem_timedwait",
    "msgrcv", "msgsnd", "semop", "semtimedop", "epoll_pwait2", "aio_suspend",
    "aio_suspend64", "thrd_sleep", "sem_clockwait", "setsockopt",
    // entry/syscall.cc
    "syscall", "prctl",
    // entry/loader.cc
    "dlclose", "dlsym", "dl_iterate_phdr",
};

// Exported, and routed as entry/operator_routes.h says.
inline constexpr std::string_view kOperatorHooks[] = {
    "_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t",
    "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t",
    "_ZnwmSt11align_val_tRKSt9nothrow_t", "_ZnamSt11align_val_tRKSt9nothrow_t",
    "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm",
    "_ZdlPvRKSt9nothrow_t", "_ZdaPvRKSt9nothrow_t",
    "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t",
    "_ZdlPvmSt11align_val_t", "_ZdaPvmSt11align_val_t",
    "_ZdlPvSt11align_val_tRKSt9nothrow_t", "_ZdaPvSt11align_val_tRKSt9nothrow_t",
};

// Exported for include/heldmem.h, and defined in entry/pools.cc.
inline constexpr std::string_view kPoolHooks[] = {
    "heldmem_v1_pool_alloc", "heldmem_v1_pool_free", "heldmem_v1_pool_release",
};

// Exported only by the library that is attached, and defined in attach.cc.
inline constexpr std::string_view kAttachEntries[] = {
    "Agent_OnAttach", "heldmem_under_loader_lock",
};

// Not exported, since libraries test for these names to learn whether the
// allocator is there. They are relinked, if the program starts with it.
inline constexpr std::string_view kBackendHooks[] = {
    // trigger/threaded_timers.cc, where libc needs it
    "timer_create",
    // backend/jemalloc_calls.cc
    "mallocx", "rallocx", "xallocx", "dallocx", "sdallocx", "mallctl",
    "mallctlbymib",
    // backend/mimalloc_calls.cc
    "mi_free", "mi_free_size", "mi_free_aligned", "mi_free_size_aligned",
    "mi_free_small", "mi_cfree", "mi_ufree", "mi_malloc", "mi_heap_malloc",
    "mi_zalloc", "mi_heap_zalloc", "mi_malloc_small", "mi_heap_malloc_small",
    "mi_zalloc_small", "mi_heap_zalloc_small", "mi_malloc_aligned",
    "mi_heap_malloc_aligned", "mi_malloc_aligned_at",
    "mi_heap_malloc_aligned_at", "mi_zalloc_aligned", "mi_heap_zalloc_aligned",
    "mi_zalloc_aligned_at", "mi_heap_zalloc_aligned_at", "mi_calloc",
    "mi_heap_calloc", "mi_mallocn", "mi_heap_mallocn", "mi_calloc_aligned",
    "mi_heap_calloc_aligned", "mi_calloc_aligned_at",
    "mi_heap_calloc_aligned_at", "mi_realloc", "mi_heap_realloc", "mi_rezalloc",
    "mi_heap_rezalloc", "mi_realloc_aligned", "mi_heap_realloc_aligned",
    "mi_realloc_aligned_at", "mi_heap_realloc_aligned_at",
    "mi_rezalloc_aligned", "mi_heap_rezalloc_aligned", "mi_rezalloc_aligned_at",
    "mi_heap_rezalloc_aligned_at", "mi_reallocn", "mi_heap_reallocn",
    "mi_recalloc", "mi_heap_recalloc", "mi_recalloc_aligned",
    "mi_heap_recalloc_aligned", "mi_recalloc_aligned_at",
    "mi_heap_recalloc_aligned_at", "mi_reallocf", "mi_heap_reallocf",
    "mi_strdup", "mi_heap_strdup", "mi_strndup", "mi_heap_strndup", "mi_valloc",
    "mi_pvalloc", "mi_memalign", "mi_aligned_alloc", "mi_posix_memalign",
    "mi_expand", "mi__expand", "mi_reallocarray", "mi_reallocarr",
    "mi_aligned_recalloc", "mi_aligned_offset_recalloc", "mi_new",
    "mi_new_aligned", "mi_new_nothrow", "mi_new_aligned_nothrow", "mi_new_n",
    "mi_new_realloc", "mi_new_reallocn", "mi_heap_alloc_new",
    "mi_heap_alloc_new_n", "mi_umalloc", "mi_umalloc_small",
    "mi_umalloc_aligned", "mi_uzalloc_small", "mi_uzalloc_aligned",
    "mi_ucalloc", "mi_urealloc", "mi_theap_malloc", "mi_theap_zalloc",
    "mi_theap_malloc_small", "mi_theap_zalloc_small", "mi_theap_malloc_aligned",
    "mi_theap_calloc", "mi_theap_realloc", "vfree", "reallocf", "reallocarr",
    "strdup", "strndup", "mi_heap_destroy", "mi_subproc_destroy",
};
// clang-format on

// A row of one of those lists. An unlisted name does not compile.
template <const auto& kList>
struct Hook {
  // NOLINTNEXTLINE(google-explicit-constructor): a name stands for its row.
  consteval Hook(const char* listed) {
    while (kList[index] != listed) ++index;
  }

  std::string_view name() const { return kList[index]; }

  size_t index = 0;
};

using LibcHook = Hook<kLibcHooks>;
using OperatorHook = Hook<kOperatorHooks>;
using BackendHook = Hook<kBackendHooks>;

}  // namespace heldmem

#endif  // ALLOCATOR_HOOKS_HOOK_TABLE_H_
