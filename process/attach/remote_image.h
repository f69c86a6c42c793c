// Another process's mappings and loaded objects, read from its memory, since
// its files may be gone or out of our sight.

#ifndef HELDMEM_PROCESS_ATTACH_REMOTE_IMAGE_H_
#define HELDMEM_PROCESS_ATTACH_REMOTE_IMAGE_H_

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/address_range.h"
#include "platform/borrowed_thread.h"
#include "process/target.h"
#include "util/file.h"

namespace heldmem::process {

struct RemoteMapping {
  AddressRange range;
  std::string rights;
  uint64_t offset;
  std::string path;  // Without " (deleted)".
};

std::vector<RemoteMapping> ReadMappings(const Target& target);

struct RemoteObject {
  std::string path;
  uintptr_t start = 0, bias = 0;
  std::vector<Elf64_Phdr> headers = {};

  bool Runs(uintptr_t address) const;
};

class RemoteImage {
 public:
  // Throws Error if we may not look, with what to do.
  explicit RemoteImage(const Target& target);

  const std::vector<RemoteMapping>& mappings() const { return mappings_; }

  // Empty, or less than was asked for, where it is not mapped.
  std::string Read(uintptr_t address, size_t size) const;
  template <typename T>
  std::optional<T> Read(uintptr_t address) const {
    const std::string bytes = Read(address, sizeof(T));
    if (bytes.size() != sizeof(T)) return std::nullopt;
    T value;
    memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  // Also into code.
  bool Write(uintptr_t address, std::string_view bytes) const;

  // The first whose file's name starts with one of `stems`.
  std::optional<RemoteObject> FindObject(
      std::initializer_list<std::string_view> stems) const;
  std::optional<RemoteObject> ObjectAt(uintptr_t address) const;
  // What the kernel told the program as AT_`kind`; or 0.
  uint64_t Auxiliary(uint64_t kind) const;

  std::optional<Elf64_Sym> FindSymbol(const RemoteObject& object,
                                      std::string_view name) const;

  // The rest of the last page of a segment with that flag, if `size` bytes fit
  // there; or 0. Nothing uses it.
  static uintptr_t SlackOf(const RemoteObject& object, uint32_t flag,
                           size_t size);

 private:
  std::optional<RemoteObject> ObjectFrom(const RemoteMapping& first) const;

  Descriptor memory_;
  std::vector<RemoteMapping> mappings_;
  std::string auxiliary_;
};

// Says why we may not trace `target`, and what to do.
Error NoRightToTrace(const Target& target);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_REMOTE_IMAGE_H_
