// Chooses the CPU's folder. Every folder defines the same names, in
// heldmem::cpu, and no other file asks which CPU this is.

#ifndef PLATFORM_CPU_H_
#define PLATFORM_CPU_H_

#if defined(__x86_64__)
#include "platform/x86_64/float_guard.h"
#include "platform/x86_64/frame_rule.h"
#include "platform/x86_64/instructions.h"
#include "platform/x86_64/machine_code.h"
#include "platform/x86_64/registers.h"
#include "platform/x86_64/stubs.h"
#elif defined(__aarch64__)
#include "platform/aarch64/float_guard.h"
#include "platform/aarch64/frame_rule.h"
#include "platform/aarch64/instructions.h"
#include "platform/aarch64/machine_code.h"
#include "platform/aarch64/registers.h"
#include "platform/aarch64/stubs.h"
#else
#error "platform/ has no folder for this CPU"
#endif

// Gives a declaration the name NAME for the linker.
#define HELDMEM_LINKED_AS(NAME) asm(#NAME)

namespace heldmem {

using cpu::FloatGuard;
using cpu::FrameRule;
using cpu::PageSize;
using cpu::ThreadPointer;

}  // namespace heldmem

#endif  // PLATFORM_CPU_H_
