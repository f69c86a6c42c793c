// The CPU's part of attaching, which only the heldmem command has, and so far
// only x86-64.

#ifndef HELDMEM_PLATFORM_BORROWED_THREAD_H_
#define HELDMEM_PLATFORM_BORROWED_THREAD_H_

#include "platform/cpu.h"
#include "platform/x86_64/borrowed_thread.h"

#endif  // HELDMEM_PLATFORM_BORROWED_THREAD_H_
