// Keeps heldmem's signals off an alternate stack whose memory is gone.
//
// They must use that stack, since Go, OCaml and Erlang run on stacks with no
// room for a signal. But a program that expects no signal may give the memory
// up and leave the stack enabled. We then disable it.

#ifndef ALLOCATOR_TRIGGER_ALTERNATE_STACK_H_
#define ALLOCATOR_TRIGGER_ALTERNATE_STACK_H_

#include <signal.h>

#include "platform/address_range.h"

namespace heldmem {

// The calling thread's sigaltstack has succeeded. `stack` may be null.
void NoteAlternateStack(const stack_t* stack);

// The backend's `block`, if it may hold this thread's alternate stack; or else
// nothing. On the main thread, such a block is MayBeRecorded.
AddressRange AroundAlternateStack(void* block);

// Call before `memory` can be reused. Very cheap unless the stack is in it.
void DisableAlternateStackIn(AddressRange memory);

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_ALTERNATE_STACK_H_
