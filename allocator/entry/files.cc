// Calls that can make a file or a segment in memory, or open a runtime's code.
// Each is passed on unchanged.

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <tuple>

#include "allocator/hooks/hooks.h"
#include "allocator/memory/resources.h"
#include "allocator/trigger/limit_watch.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {
namespace {

int Made(int descriptor) {
  if (descriptor >= 0 && TrackFile(descriptor)) NoteGrowthOutsideMalloc(0);
  return descriptor;
}

FILE* Made(FILE* stream) {
  if (stream != nullptr) Made(fileno_unlocked(stream));
  return stream;
}

template <typename Function, typename... Where>
int Open(Function* next, int flags, mode_t mode, Where... where) {
  constexpr int kNameless = 020000000;  // The bit of O_TMPFILE's own.
  const int descriptor = next(where..., flags, mode);
  if ((flags & (O_CREAT | kNameless)) != 0) return Made(descriptor);
  // The path comes last, and only success shows that it can be read.
  if (descriptor >= 0) {
    NoticeFile(std::get<sizeof...(where) - 1>(std::tie(where...)));
  }
  return descriptor;
}

FILE* OpenStream(decltype(fopen)* next, const char* path, const char* mode) {
  if (mode[0] == 'r') return next(path, mode);
  return Made(next(path, mode));
}

// What glibc does, for when its librt was not loaded with the program.
[[gnu::noinline]] int OpenInSharedFolder(const char* name, int flags,
                                         mode_t mode) {
  while (*name == '/') ++name;
  if (*name == '\0' ||
      std::string_view(name).find('/') != std::string_view::npos) {
    errno = EINVAL;
    return -1;
  }
  return HELDMEM_NEXT(open)(Text<280>("/dev/shm/", name).c_str(),
                            flags | O_NOFOLLOW | O_CLOEXEC, mode);
}

}  // namespace

// Where the caller passed no mode, libc ignores what stands in for it.
#define HELDMEM_OPEN(NAME, ...)             \
  va_list rest;                             \
  va_start(rest, flags);                    \
  const mode_t mode = va_arg(rest, mode_t); \
  va_end(rest);                             \
  return Open(HELDMEM_NEXT(NAME), flags, mode, __VA_ARGS__)

extern "C" {

HELDMEM_EXPORT int open(const char* path, int flags, ...) {
  HELDMEM_OPEN(open, path);
}

HELDMEM_EXPORT int open64(const char* path, int flags, ...) {
  HELDMEM_OPEN(open64, path);
}

HELDMEM_EXPORT int openat(int folder, const char* path, int flags, ...) {
  HELDMEM_OPEN(openat, folder, path);
}

HELDMEM_EXPORT int openat64(int folder, const char* path, int flags, ...) {
  HELDMEM_OPEN(openat64, folder, path);
}

HELDMEM_EXPORT int creat(const char* path, mode_t mode) {
  return Made(HELDMEM_NEXT(creat)(path, mode));
}

HELDMEM_EXPORT int creat64(const char* path, mode_t mode) {
  return Made(HELDMEM_NEXT(creat64)(path, mode));
}

HELDMEM_EXPORT FILE* fopen(const char* path, const char* mode) {
  return OpenStream(HELDMEM_NEXT(fopen), path, mode);
}

HELDMEM_EXPORT FILE* fopen64(const char* path, const char* mode) {
  return OpenStream(HELDMEM_NEXT(fopen64), path, mode);
}

HELDMEM_EXPORT int mkstemp(char* pattern) {
  return Made(HELDMEM_NEXT(mkstemp)(pattern));
}

HELDMEM_EXPORT int mkstemp64(char* pattern) {
  return Made(HELDMEM_NEXT(mkstemp64)(pattern));
}

HELDMEM_EXPORT int mkostemp(char* pattern, int flags) {
  return Made(HELDMEM_NEXT(mkostemp)(pattern, flags));
}

HELDMEM_EXPORT int mkostemp64(char* pattern, int flags) {
  return Made(HELDMEM_NEXT(mkostemp64)(pattern, flags));
}

HELDMEM_EXPORT FILE* tmpfile() { return Made(HELDMEM_NEXT(tmpfile)()); }

HELDMEM_EXPORT FILE* tmpfile64() { return Made(HELDMEM_NEXT(tmpfile64)()); }

// glibc before 2.27 has no wrapper.
HELDMEM_EXPORT int memfd_create(const char* name, unsigned flags) noexcept {
  const auto next = HELDMEM_NEXT(memfd_create);
  return Made(next != nullptr ? next(name, flags)
                              : static_cast<int>(HELDMEM_NEXT(syscall)(
                                    cpu::kSysMemfdCreate, name, flags)));
}

HELDMEM_EXPORT int shm_open(const char* name, int flags, mode_t mode) {
  const auto next = HELDMEM_NEXT(shm_open);
  return Open(next != nullptr ? next : OpenInSharedFolder, flags, mode, name);
}

HELDMEM_EXPORT int shmget(key_t key, size_t size, int flags) noexcept {
  const int id = HELDMEM_NEXT(shmget)(key, size, flags);
  if (id >= 0 && (key == IPC_PRIVATE || (flags & IPC_CREAT) != 0)) {
    TrackSegment(id);
    NoteGrowthOutsideMalloc(size);
  }
  return id;
}

}  // extern "C"
}  // namespace heldmem
