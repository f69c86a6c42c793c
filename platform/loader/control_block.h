// The record that libc keeps of each thread. A pthread_t is its address, and it
// lies near the top of the stack that libc mapped for that thread.

#ifndef HELDMEM_PLATFORM_LOADER_CONTROL_BLOCK_H_
#define HELDMEM_PLATFORM_LOADER_CONTROL_BLOCK_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/address_range.h"

namespace heldmem {

// Call as the library starts, on a thread that libc knows.
void LearnControlBlocks();

// So much of a block shows what it is, and has the thread's id.
inline constexpr size_t kControlBlockWords = 128;

// `words` are a copy from `address`.
bool IsControlBlock(std::span<const uintptr_t> words, uintptr_t address);

// Where one may be, in a stack that ends at `end`. At most 8 KiB, in whole
// pieces of 4.
AddressRange PlaceOfControlBlock(uintptr_t end);

uintptr_t ThreadPointerOf(uintptr_t block);

// The thread's variables, on a CPU that has them between its block and the
// `end` of its stack.
AddressRange LocalsAbove(uintptr_t block, uintptr_t end);

// Which 32-bit word of a block is the thread's id; or 0. That is 0 once the
// thread has ended, and 0 or less once it is joined.
size_t ThreadIdIndex();

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_CONTROL_BLOCK_H_
