// The FrameRule for one address in a module: from DWARF, or else from the code.

#ifndef HELDMEM_UNWIND_CODE_SITE_H_
#define HELDMEM_UNWIND_CODE_SITE_H_

#include <cstdint>

#include "unwind/call_frames.h"
#include "unwind/step.h"

namespace heldmem {

struct CodeSite {
  // The address that names the frame: inside the call, for a return address.
  // Zero if the address given is not one that a frame could be at.
  uintptr_t address = 0;
  FrameRule rule;
};

// Describes the frame whose next instruction is at `pc`. `interrupted` says
// that a signal stopped it there, and not a call. Where there is no DWARF the
// rule is `without_dwarf`, if that is given.
//
// Needs about 10 KiB of stack. It takes no lock, makes no system call, and
// reads only that module's memory.
CodeSite DescribeCode(const LoadedImage& image, uintptr_t pc, bool interrupted,
                      const FrameRule* without_dwarf = nullptr);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_CODE_SITE_H_
