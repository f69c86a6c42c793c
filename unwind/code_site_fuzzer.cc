// The input is a whole module: its unwind index, its entries and its code.

#include <cstddef>
#include <cstdint>

#include "unwind/code_site.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::ElfLayout layout;
  layout.extent = layout.code = layout.unwind_index = {0, size};
  layout.segments[0] = {layout.extent, PF_R | PF_X};
  const auto start = reinterpret_cast<uintptr_t>(data);
  for (size_t at = 0; at <= size; at += 1 + size / 16) {
    heldmem::DescribeCode({layout, start}, start + at, /*interrupted=*/at % 2);
  }
  return 0;
}
