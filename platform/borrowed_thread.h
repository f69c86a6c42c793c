// Chooses the CPU's part of attaching, which only the heldmem command has.

#ifndef HELDMEM_PLATFORM_BORROWED_THREAD_H_
#define HELDMEM_PLATFORM_BORROWED_THREAD_H_

#if defined(__x86_64__)
#include "platform/x86_64/borrowed_thread.h"
#endif
#include "platform/cpu.h"

#endif  // HELDMEM_PLATFORM_BORROWED_THREAD_H_
