// Reads DWARF's call frame information, as linkers leave it in a loaded module:
// .eh_frame, and its index. It takes no lock, makes no system call, and reads
// only the module's readable segments, whatever they hold.

#ifndef HELDMEM_UNWIND_CALL_FRAMES_H_
#define HELDMEM_UNWIND_CALL_FRAMES_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/cpu.h"
#include "platform/loader/elf_image.h"

namespace heldmem {

// A module's memory.
struct LoadedImage {
  // The readable segment that holds `address`, from there on or up to there.
  std::string_view From(uintptr_t address) const;
  std::string_view Before(uintptr_t address) const;

  const ElfLayout& layout;
  uintptr_t bias;
};

struct CallFrame {
  uintptr_t function_start;
  bool is_signal = false;
  cpu::FrameShape shape = {};  // Its base is kOther if it was not understood.
};

// Nothing if no entry covers `address`.
std::optional<CallFrame> FindCallFrame(const LoadedImage& image,
                                       uintptr_t address);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_CALL_FRAMES_H_
