// Turns DWARF call frame information into FrameRules, with libunwind.

#ifndef HELDMEM_UNWIND_DWARF_RULES_H_
#define HELDMEM_UNWIND_DWARF_RULES_H_

#include <cstdint>

#include "platform/loader/elf_image.h"
#include "unwind/step.h"

namespace heldmem {

struct CodeSite {
  // The address that names the frame: inside the call, for a return address.
  // Zero if the address given is not one that a frame could be at.
  uintptr_t address = 0;
  FrameRule rule;
};

// Describes the frame whose next instruction is at `pc`, in a loaded module.
// `interrupted` says that a signal stopped it there, and not a call. Where
// there is no DWARF the rule is `without_dwarf`, or else a guess.
//
// For one thread at a time, with signals blocked and about 8 KiB of stack. It
// takes no lock, makes no system call, and reads only that module's memory.
CodeSite DescribeCode(const ElfLayout& layout, uintptr_t bias, uintptr_t pc,
                      bool interrupted,
                      const FrameRule* without_dwarf = nullptr);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_DWARF_RULES_H_
