// Reads an ELF image that may be damaged, from a file or from memory.

#ifndef HELDMEM_PLATFORM_LOADER_ELF_IMAGE_H_
#define HELDMEM_PLATFORM_LOADER_ELF_IMAGE_H_

#include <elf.h>
#include <link.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "platform/address_range.h"

namespace heldmem {

class ByteSource {
 public:
  // Fills all of `to`, or returns false.
  virtual bool Read(uint64_t position, void* to, size_t size) const = 0;

  template <typename T>
  bool Read(uint64_t position, T* to) const {
    return Read(position, to, sizeof(T));
  }

 protected:
  ~ByteSource() = default;
};

// Positions are addresses in this process, of memory that nobody is unmapping.
class ProbedMemory final : public ByteSource {
 public:
  bool Read(uint64_t position, void* to, size_t size) const override;
};

// Tells one build of a file from another.
struct ElfIdentity {
  std::array<char, 32> build_id = {};
  size_t build_id_size = 0;
  // A hash of the program headers and the start of the unwind index, for files
  // without a build id.
  uint64_t layout_hash = 0;

  bool operator==(const ElfIdentity&) const = default;
};

// What the program headers say. Addresses are those of the file, without bias.
struct ElfLayout {
  static constexpr size_t kMaxSegments = 8;

  ElfIdentity identity;
  AddressRange extent;
  AddressRange code;
  uint64_t code_file_offset = 0;
  AddressRange unwind_index;  // .eh_frame_hdr
  AddressRange relro;
  uint64_t dynamic = 0;
  uint64_t thread_local_size = 0;
  struct Segment {
    AddressRange range;
    uint32_t flags = 0;
  };
  std::array<Segment, kMaxSegments> segments = {};

  // PF_R, PF_W and PF_X of the segment that holds `address`; 0 if none does.
  uint32_t FlagsAt(uint64_t address) const;
};

// Reads the ELF header at `position`, if it is for this CPU.
std::optional<Elf64_Ehdr> ReadElfHeader(const ByteSource& source,
                                        uint64_t position);

std::optional<ElfLayout> ReadFileLayout(const ByteSource& file);

// The layout of a loaded object that no other thread is unloading.
std::optional<ElfLayout> ReadLoadedLayout(const link_map& object);

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_ELF_IMAGE_H_
