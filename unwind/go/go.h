// Go programs that use cgo. Go's code keeps frame pointers, which lead from a C
// function back to the goroutine that called it. Its runtime maps its heap
// through libc, and leaves by a system call of its own.

#ifndef HELDMEM_UNWIND_GO_GO_H_
#define HELDMEM_UNWIND_GO_GO_H_

#include "unwind/runtime.h"

namespace heldmem {

extern constinit const Runtime kGoRuntime;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_GO_GO_H_
