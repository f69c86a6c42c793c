// Stands in for a file, in tests.

#ifndef HELDMEM_UNWIND_BUFFER_SOURCE_H_
#define HELDMEM_UNWIND_BUFFER_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "platform/loader/elf_image.h"

namespace heldmem {

class BufferSource final : public ByteSource {
 public:
  explicit BufferSource(std::string_view bytes) : bytes_(bytes) {}

  bool Read(uint64_t position, void* to, size_t size) const override {
    return position <= bytes_.size() &&
           bytes_.copy(static_cast<char*>(to), size, position) == size;
  }

 private:
  std::string_view bytes_;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_BUFFER_SOURCE_H_
