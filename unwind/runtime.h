// What the unwinder asks of a language runtime. Each has a folder that defines
// one Runtime, and a row in runtimes/runtimes.cc. It puts its frames in
// runtime_frames.h's table.

#ifndef UNWIND_RUNTIME_H_
#define UNWIND_RUNTIME_H_

#include <link.h>

#include <cstddef>
#include <span>

#include "unwind/code_map.h"
#include "unwind/step.h"

namespace heldmem {

using DlsymFunction = void*(void* handle, const char* name);

struct RuntimeOptions {
  // Whether the user wants them.
  bool java_frames;
  bool python_frames;
  // For a runtime that can work for long with no call that we see, to call as
  // its threads begin to wait. It takes no lock, and keeps errno.
  void (*before_wait)();
  // For a runtime that frees its memory before exit, or leaves without it, to
  // call first. Null if nobody needs to know.
  void (*before_end)();
};

// What a runtime has no use for is null.
struct Runtime {
  // Called once, before other threads exist and before malloc works. Notices a
  // runtime that the program links.
  void (*watch)(const RuntimeOptions& options) = nullptr;

  // Called before each dlsym, to notice one that the program loads. `dlsym` is
  // libc's.
  void (*notice_lookup)(void* handle, const char* name,
                        DlsymFunction* dlsym) = nullptr;

  // A CodeMap::NoticeFunction, for a runtime that need not be known sooner.
  CodeStyle (*notice_object)(const link_map& object) = nullptr;

  // Called before each dlclose, and after it.
  void (*notice_close)(bool is_done) = nullptr;

  // It must be cheap. The rest, but for the last, are called only if it holds.
  bool (*is_present)() = nullptr;

  // For each file that has been opened and not made.
  void (*notice_file)(const char* path) = nullptr;

  // Before a sampled block or a mapping is released.
  void (*notice_release)() = nullptr;

  // As WalkStack, with the runtime's frames among the native ones. It is called
  // inside malloc, wherever the thread is, and must not call into the runtime's
  // locks or heap. So are the next two.
  size_t (*walk)(CodeMap& code, std::span<FrameId> frames) = nullptr;

  // Tells call sites apart whose native frames are the same.
  uint64_t (*hash_position)() = nullptr;

  // If the thread is mapping memory for the runtime's heap, the frame that
  // stands for that heap; otherwise kHiddenFrame.
  FrameId (*heap_being_mapped)(CodeMap& code) = nullptr;

  // Whether signal handlers in `object` crash on a signal from outside.
  bool (*takes_only_own_signals)(const link_map& object) = nullptr;
};

}  // namespace heldmem

#endif  // UNWIND_RUNTIME_H_
