// All the language runtimes as one. Each call has the meaning that
// unwind/runtime.h gives it.

#ifndef UNWIND_RUNTIMES_RUNTIMES_H_
#define UNWIND_RUNTIMES_RUNTIMES_H_

#include <link.h>

#include <cstddef>
#include <span>

#include "unwind/runtime.h"

namespace heldmem {

void WatchForRuntimes(const RuntimeOptions& options);
void NoticeLookup(void* handle, const char* name, DlsymFunction* dlsym);
CodeStyle NoticeObject(const link_map& object);
void NoticeFile(const char* path);
void NoticeClose(bool is_done);
void NoticeRelease();
// With the first runtime that is present and walks, or else natively.
size_t WalkMixedStack(CodeMap& code, std::span<FrameId> frames);
uint64_t HashRuntimePosition();
FrameId HeapBeingMapped(CodeMap& code);
bool TakesOnlyOwnSignals(const link_map& object);

}  // namespace heldmem

#endif  // UNWIND_RUNTIMES_RUNTIMES_H_
