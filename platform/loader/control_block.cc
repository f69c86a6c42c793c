#include "platform/loader/control_block.h"

#include <pthread.h>

#include <algorithm>
#include <array>

#include "platform/libc.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// Set before any thread of ours starts.
constinit std::array<ControlMark, 2> marks = {};
uintptr_t pointer_offset = 0;
size_t locals_above = 0, id_index = 0;

// What the objects that came with the program have, in each thread.
size_t SumThreadLocals() {
  size_t bytes = 0;
  const link_map* object = MainObject();
  for (uint32_t left = CountInitialObjects(); left > 0; --left) {
    bytes += ReadLoadedLayout(*object).value_or(ElfLayout()).thread_local_size;
    object = object->l_next;
  }
  return bytes;
}

}  // namespace

void LearnControlBlocks() {
  marks = ThisLibc().control_marks();
  pointer_offset = ThreadPointer() - pthread_self();
  if (pointer_offset != 0) locals_above = SumThreadLocals();
  const auto* words = reinterpret_cast<const int32_t*>(pthread_self());
  const int id = ThreadId();
  for (size_t i = 0; i < 2 * kControlBlockWords && id_index == 0; ++i) {
    if (words[i] == id) id_index = i;
  }
}

bool IsControlBlock(std::span<const uintptr_t> words, uintptr_t address) {
  return std::ranges::all_of(marks, [&](const ControlMark& mark) {
    const size_t index = mark.offset / sizeof(uintptr_t);
    return index < words.size() &&
           words[index] == mark.value + (mark.is_relative ? address : 0);
  });
}

AddressRange PlaceOfControlBlock(uintptr_t end) {
  if (pointer_offset == 0) return {end - kSmallestPageSize, end};
  // libc's own reserve and the block take under 4 KiB.
  end -= locals_above / kSmallestPageSize * kSmallestPageSize;
  return {end - 2 * kSmallestPageSize, end};
}

uintptr_t ThreadPointerOf(uintptr_t block) { return block + pointer_offset; }

AddressRange LocalsAbove(uintptr_t block, uintptr_t end) {
  constexpr uintptr_t kLibcsWords = 2 * sizeof(uintptr_t);
  return {pointer_offset == 0 ? end : ThreadPointerOf(block) + kLibcsWords,
          end};
}

size_t ThreadIdIndex() { return id_index; }

}  // namespace heldmem
