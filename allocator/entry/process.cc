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

#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "allocator/host.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/request_signal.h"
#include "allocator/trigger/shared_signal.h"
#include "base/fork.h"
#include "unwind/loaded_object.h"

namespace heldmem {
namespace {

using Strings = char* const*;
using SpawnFunction = int(pid_t*, const char*,
                          const posix_spawn_file_actions_t*,
                          const posix_spawnattr_t*, Strings, Strings);

struct {
  int (*execve)(const char*, Strings, Strings);
  int (*execvpe)(const char*, Strings, Strings);
  int (*execv)(const char*, Strings);
  int (*execvp)(const char*, Strings);
  int (*fexecve)(int, Strings, Strings);
  int (*execveat)(int, const char*, Strings, Strings, int);
  SpawnFunction* posix_spawn;
  SpawnFunction* posix_spawnp;
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);
} next;

template <typename Function, typename... Args>
auto Spawn(Function* const& function, Args... args) {
  Bootstrap();
  const InheritableDisposition disposition;
  return function(args...);
}

template <typename Function, typename... Args>
int Exec(Function* const& function, Args... args) {
  Bootstrap();
  // Nobody sends requests to the child of a vfork.
  const bool takes_requests = ThisHost().profiling && !BorrowsParentMemory();
  if (takes_requests) {
    IgnoreRequestSignal();
    FinishSnapshots();
  }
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

// glibc before 2.34 has no wrapper.
int RawExecveat(int folder, const char* path, Strings arguments,
                Strings environment, int flags) {
  constexpr int kExecveat = 322;
  return static_cast<int>(
      syscall(kExecveat, folder, path, arguments, environment, flags));
}

}  // namespace

void BindProcessFunctions() {
  BindToNext("execve", next.execve);
  BindToNext("execvpe", next.execvpe);
  BindToNext("execv", next.execv);
  BindToNext("execvp", next.execvp);
  BindToNext("fexecve", next.fexecve);
  BindToNext("execveat", next.execveat);
  if (next.execveat == nullptr) next.execveat = RawExecveat;
  BindToNext("posix_spawn", next.posix_spawn);
  BindToNext("posix_spawnp", next.posix_spawnp);
  BindToNext("system", next.system);
  BindToNext("popen", next.popen);
}

extern "C" {

HELDMEM_EXPORT int execve(const char* path, Strings arguments,
                          Strings environment) noexcept {
  return Exec(next.execve, path, arguments, environment);
}

HELDMEM_EXPORT int execvpe(const char* name, Strings arguments,
                           Strings environment) noexcept {
  return Exec(next.execvpe, name, arguments, environment);
}

HELDMEM_EXPORT int execv(const char* path, Strings arguments) noexcept {
  return Exec(next.execv, path, arguments);
}

HELDMEM_EXPORT int execvp(const char* name, Strings arguments) noexcept {
  return Exec(next.execvp, name, arguments);
}

HELDMEM_EXPORT int fexecve(int file, Strings arguments,
                           Strings environment) noexcept {
  return Exec(next.fexecve, file, arguments, environment);
}

HELDMEM_EXPORT int execveat(int folder, const char* path, Strings arguments,
                            Strings environment, int flags) noexcept {
  return Exec(next.execveat, folder, path, arguments, environment, flags);
}

HELDMEM_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArgumentList(first, rest, [&](Strings list, va_list) {
    return Exec(next.execv, path, list);
  });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArgumentList(first, rest, [&](Strings list, va_list) {
    return Exec(next.execvp, name, list);
  });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      WithArgumentList(first, rest, [&](Strings list, va_list after) {
        return Exec(next.execve, path, list, va_arg(after, Strings));
      });
  va_end(rest);
  return result;
}

HELDMEM_EXPORT int posix_spawn(pid_t* child, const char* path,
                               const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes,
                               Strings arguments, Strings environment) {
  return Spawn(next.posix_spawn, child, path, actions, attributes, arguments,
               environment);
}

HELDMEM_EXPORT int posix_spawnp(pid_t* child, const char* name,
                                const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes,
                                Strings arguments, Strings environment) {
  return Spawn(next.posix_spawnp, child, name, actions, attributes, arguments,
               environment);
}

HELDMEM_EXPORT int system(const char* command) {
  return Spawn(next.system, command);
}

HELDMEM_EXPORT FILE* popen(const char* command, const char* mode) {
  return Spawn(next.popen, command, mode);
}

}  // extern "C"

}  // namespace heldmem
