#include "allocator/backend/glibc_chunk.h"

#include <utility>

#include "base/kernel_copy.h"
#include "base/text.h"
#include "platform/libc.h"

namespace heldmem {

bool FastLinksAreScrambled() {
  std::string_view version = GlibcVersion();
  TakeField(version, ".");
  return LeadingNumber(version) >= 32;
}

Chunk ChunkReader::ReadFresh(uintptr_t address) {
  constexpr size_t kHalf = sizeof(Chunk) / 2;
  const iovec halves[] = {{reinterpret_cast<void*>(address), kHalf},
                          {reinterpret_cast<void*>(address + kHalf), kHalf}};
  Chunk chunk;
  GatherThroughKernel(halves, &chunk);
  return chunk;
}

bool ChunkReader::Copy(uintptr_t address) {
  constexpr uint64_t kNear = 2 * kSmallestPageSize;
  const uintptr_t last = std::exchange(last_miss_, address);
  if (address - last + kNear > 2 * kNear ||
      address % kSmallestPageSize > kSmallestPageSize - sizeof(Chunk)) {
    return false;
  }
  copy_start_ = address / kSmallestPageSize * kSmallestPageSize;
  const iovec page = {reinterpret_cast<void*>(copy_start_), sizeof copy_};
  GatherThroughKernel({&page, 1}, copy_);
  return true;
}

}  // namespace heldmem
