#include "unwind/runtimes/runtimes.h"

#include <errno.h>

#include <algorithm>

#include "unwind/java/jvm.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

constexpr const Runtime* kRuntimes[] = {&kJavaRuntime};

bool watching = false;  // Set before there is a second thread.

}  // namespace

void WatchForRuntimes(const RuntimeOptions& options) {
  watching = true;
  for (const Runtime* runtime : kRuntimes) runtime->watch(options);
}

void NoticeLookup(void* handle, const char* name, DlsymFunction* dlsym) {
  if (!watching) return;
  for (const Runtime* runtime : kRuntimes) {
    runtime->notice_lookup(handle, name, dlsym);
  }
}

void NoticeFile(const char* path) {
  for (const Runtime* runtime : kRuntimes) {
    if (runtime->is_present()) runtime->notice_file(path);
  }
}

size_t WalkMixedStack(CodeMap& code, std::span<FrameId> frames) {
  for (const Runtime* runtime : kRuntimes) {
    if (!runtime->is_present()) continue;
    const int saved_errno = errno;
    const size_t depth = runtime->walk(code, frames);
    errno = saved_errno;
    return depth;
  }
  return WalkStack(code, frames);
}

bool TakesOnlyOwnSignals(const link_map& object) {
  return std::ranges::any_of(kRuntimes, [&](const Runtime* runtime) {
    return runtime->takes_only_own_signals(object);
  });
}

}  // namespace heldmem
