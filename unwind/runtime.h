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
  bool java_frames;  // Whether the user wants them.
  // For a runtime that can work for long with no call that we see, to call as
  // its threads begin to wait. It takes no lock, and keeps errno.
  void (*before_wait)();
};

struct Runtime {
  // Called once, before other threads exist and before malloc works. Notices a
  // runtime that the program links.
  void (*watch)(const RuntimeOptions& options);

  // Called before each dlsym, to notice one that the program loads. `dlsym` is
  // libc's.
  void (*notice_lookup)(void* handle, const char* name, DlsymFunction* dlsym);

  // Called for each sample, so it must be cheap.
  bool (*is_present)();

  // Called while it is present, for each file that has been opened and not
  // made.
  void (*notice_file)(const char* path);

  // As WalkStack, with the runtime's frames among the native ones. It is called
  // inside malloc, wherever the thread is, and must not call into the runtime's
  // locks or heap.
  size_t (*walk)(CodeMap& code, std::span<FrameId> frames);

  // Whether signal handlers in `object` crash on a signal from outside.
  bool (*takes_only_own_signals)(const link_map& object);
};

}  // namespace heldmem

#endif  // UNWIND_RUNTIME_H_
