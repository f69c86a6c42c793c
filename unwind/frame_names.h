// Finds the function names of frames, when a snapshot is written.

#ifndef HELDMEM_UNWIND_FRAME_NAMES_H_
#define HELDMEM_UNWIND_FRAME_NAMES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "base/text.h"
#include "unwind/code_map.h"
#include "unwind/elf_symbols.h"

namespace heldmem {

// Longer names are cut.
inline constexpr size_t kLongestName = 8192;

class NameSink {
 public:
  // `name` is empty if no symbol is known to hold the frame.
  virtual void OnName(FrameId frame, std::string_view name) = 0;
  // Asked during long searches. The names that come after true mean nothing.
  virtual bool HasEnded() { return false; }

 protected:
  ~NameSink() = default;
};

// The path that the module was loaded from.
void ModulePath(const Module& module, Path* path);

// Tells `sink` the name of each of `queries`, whose tags are frames of
// `module`, in order of address. Names come from the module's file if that is
// still the build that was loaded, and otherwise from what it exports in
// memory. A variable's tag is the caller's own. Opens files, and needs about
// 48 KiB of stack.
void NameFrames(CodeMap& code, uint32_t module, std::span<SymbolQuery> queries,
                NameSink& sink, SymbolKind kind = SymbolKind::kFunction);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_FRAME_NAMES_H_
