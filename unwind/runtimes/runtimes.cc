#include "unwind/runtimes/runtimes.h"

#include <errno.h>

#include <algorithm>

#include "unwind/go/go.h"
#include "unwind/java/jvm.h"
#include "unwind/python/interpreter.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

constexpr const Runtime* kRuntimes[] = {&kJavaRuntime, &kPythonRuntime,
                                        &kGoRuntime};

bool watching = false;  // Set before there is a second thread.

// Calls `visit` with that function of each runtime that has it.
template <auto kFunction, typename Visit>
void ForAll(Visit visit) {
  for (const Runtime* runtime : kRuntimes) {
    if (runtime->*kFunction != nullptr) visit(runtime->*kFunction);
  }
}

template <auto kFunction, typename Visit>
void ForPresent(Visit visit) {
  for (const Runtime* runtime : kRuntimes) {
    if (runtime->*kFunction == nullptr || !runtime->is_present()) continue;
    const int saved_errno = errno;
    visit(runtime->*kFunction);
    errno = saved_errno;
  }
}

}  // namespace

void WatchForRuntimes(const RuntimeOptions& options) {
  watching = true;
  ForAll<&Runtime::watch>([&](auto watch) { watch(options); });
}

void NoticeLookup(void* handle, const char* name, DlsymFunction* dlsym) {
  if (!watching) return;
  ForAll<&Runtime::notice_lookup>(
      [&](auto notice) { notice(handle, name, dlsym); });
}

CodeStyle NoticeObject(const link_map& object) {
  CodeStyle style = CodeStyle::kOrdinary;
  ForAll<&Runtime::notice_object>(
      [&](auto notice) { style = std::max(style, notice(object)); });
  return style;
}

void NoticeFile(const char* path) {
  ForPresent<&Runtime::notice_file>([&](auto notice) { notice(path); });
}

void NoticeClose(bool is_done) {
  ForAll<&Runtime::notice_close>([&](auto notice) { notice(is_done); });
}

void NoticeRelease() {
  ForPresent<&Runtime::notice_release>([](auto notice) { notice(); });
}

size_t WalkMixedStack(CodeMap& code, std::span<FrameId> frames) {
  size_t depth = 0;
  ForPresent<&Runtime::walk>([&](auto walk) {
    if (depth == 0) depth = walk(code, frames);
  });
  return depth > 0 ? depth : WalkStack(code, frames);
}

uint64_t HashRuntimePosition() {
  uint64_t hash = 0;
  ForPresent<&Runtime::hash_position>([&](auto part) { hash ^= part(); });
  return hash;
}

FrameId HeapBeingMapped(CodeMap& code) {
  FrameId heap = kHiddenFrame;
  ForPresent<&Runtime::heap_being_mapped>(
      [&](auto find) { heap = std::max(heap, find(code)); });
  return heap;
}

bool TakesOnlyOwnSignals(const link_map& object) {
  bool only_own = false;
  ForAll<&Runtime::takes_only_own_signals>(
      [&](auto takes) { only_own |= takes(object); });
  return only_own;
}

}  // namespace heldmem
