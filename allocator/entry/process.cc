// Calls that replace the program or start another. Each is passed on unchanged,
// with our traces out of its way.

#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <optional>

#include "allocator/hooks/hooks.h"
#include "allocator/host/host.h"
#include "allocator/memory/resources.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/exit.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "allocator/trigger/shared_signal.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/signal_block.h"
#include "platform/cpu.h"

// Its child returns first, on the same stack, so ours must end in a jump.
HELDMEM_ROUTED_FUNCTION(vfork, heldmem_route_vfork);

namespace heldmem {
namespace {

using Strings = char* const*;

template <typename Function, typename... Args>
auto Spawn(Function* function, Args... args) {
  const InheritableDisposition disposition;
  return function(args...);
}

// Forked workers usually leave by _exit, and so do a shell's brief children.
// Only a scan is worth their while.
bool WantsSnapshotAtBareExit() {
  constexpr uint64_t kLeastNanos = 1000 * kNanosPerMilli;
  if (!ThisHost().profiling || !ThisHost().settings.at_exit ||
      BorrowsParentMemory()) {
    return false;
  }
  if (ThisHost().settings.scans_at_exit) return JobsAreAllowed();
  const ProcessStart start = ThisProcessStart();
  return start.wall_nanos != start.family_wall_nanos &&
         MonotonicNanos() - start.monotonic_nanos >= kLeastNanos;
}

void NoteChild(pid_t child) {
  TrackChild(child);
  NoteGrowthOutsideMalloc(0);
}

template <typename Function, typename... Args>
int SpawnChild(Function* function, pid_t* child, Args... args) {
  const int error = Spawn(function, child, args...);
  if (error == 0 && child != nullptr) NoteChild(*child);
  return error;
}

template <typename Function, typename... Args>
int Exec(Function* function, Args... args) {
  // The child of a vfork answers none, but may be sent one with its parent's.
  const bool takes_requests = ThisHost().profiling;
  if (takes_requests) IgnoreRequestSignal();
  if (takes_requests && !BorrowsParentMemory()) FinishSnapshots();
  const StandAside aside(/*process_ends=*/true);
  const int result = Spawn(function, args...);
  if (takes_requests) CatchRequestSignal();
  return result;
}

// Calls `exec` with the list that starts with `first`, and what follows its
// end.
template <typename Function>
int WithArgumentList(const char* first, va_list rest, Function exec) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* item = first; item != nullptr; ++count) {
    item = va_arg(counting, const char*);
  }
  va_end(counting);
  auto** list = static_cast<char**>(alloca(count * sizeof(char*)));
  list[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) list[i] = va_arg(rest, char*);
  return exec(list, rest);
}

}  // namespace

extern "C" {

// A child of a raw fork must know itself before a child of its own can ask.
[[gnu::used]] auto heldmem_route_vfork() {
  // NOLINTNEXTLINE(bugprone-unsafe-functions): the program chose it.
  const auto next = HELDMEM_NEXT(vfork);
  if (ThisHost().profiling) ForkEpoch();
  return next;
}

HELDMEM_EXPORT pid_t fork() noexcept {
  // A handler that forked meanwhile would wait for those locks in vain.
  std::optional<SignalBlock> block;
  if (ForkLocksOnlyForTimer()) block.emplace();
  const pid_t child = HELDMEM_NEXT(fork)();
  block.reset();
  if (child > 0) NoteChild(child);
  return child;
}

HELDMEM_EXPORT void _exit(int status) {
  if (WantsSnapshotAtBareExit()) SnapshotAtExit();
  FinishAwaitedSnapshotAtExit();
  HELDMEM_NEXT(_exit)(status);
  __builtin_unreachable();
}

HELDMEM_EXPORT int execve(const char* path, Strings arguments,
                          Strings environment) noexcept {
  return Exec(HELDMEM_NEXT(execve), path, arguments, environment);
}

HELDMEM_EXPORT int execvpe(const char* name, Strings arguments,
                           Strings environment) noexcept {
  return Exec(HELDMEM_NEXT(execvpe), name, arguments, environment);
}

HELDMEM_EXPORT int execv(const char* path, Strings arguments) noexcept {
  return Exec(HELDMEM_NEXT(execv), path, arguments);
}

HELDMEM_EXPORT int execvp(const char* name, Strings arguments) noexcept {
  return Exec(HELDMEM_NEXT(execvp), name, arguments);
}

HELDMEM_EXPORT int fexecve(int file, Strings arguments,
                           Strings environment) noexcept {
  return Exec(HELDMEM_NEXT(fexecve), file, arguments, environment);
}

HELDMEM_EXPORT int execveat(int folder, const char* path, Strings arguments,
                            Strings environment, int flags) noexcept {
  // glibc before 2.34 has no wrapper.
  return Exec(HELDMEM_NEXT(syscall), cpu::kSysExecveat, folder, path, arguments,
              environment, flags);
}

HELDMEM_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArgumentList(first, rest, [&](Strings list, va_list) {
    return Exec(HELDMEM_NEXT(execv), path, list);
  });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArgumentList(first, rest, [&](Strings list, va_list) {
    return Exec(HELDMEM_NEXT(execvp), name, list);
  });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      WithArgumentList(first, rest, [&](Strings list, va_list after) {
        return Exec(HELDMEM_NEXT(execve), path, list, va_arg(after, Strings));
      });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int posix_spawn(pid_t* child, const char* path,
                               const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes,
                               Strings arguments, Strings environment) {
  return SpawnChild(HELDMEM_NEXT(posix_spawn), child, path, actions, attributes,
                    arguments, environment);
}

HELDMEM_EXPORT int posix_spawnp(pid_t* child, const char* name,
                                const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes,
                                Strings arguments, Strings environment) {
  return SpawnChild(HELDMEM_NEXT(posix_spawnp), child, name, actions,
                    attributes, arguments, environment);
}

HELDMEM_EXPORT int system(const char* command) {
  return Spawn(HELDMEM_NEXT(system), command);
}

HELDMEM_EXPORT FILE* popen(const char* command, const char* mode) {
  return Spawn(HELDMEM_NEXT(popen), command, mode);
}

}  // extern "C"

}  // namespace heldmem
