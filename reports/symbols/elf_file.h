// An executable, a library or a debug file on this machine.

#ifndef HELDMEM_REPORTS_SYMBOLS_ELF_FILE_H_
#define HELDMEM_REPORTS_SYMBOLS_ELF_FILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reports/symbols/range_index.h"
#include "util/file.h"

struct Elf;

namespace heldmem::reports {

class ElfFile {
 public:
  // Null unless `path` is a regular ELF file.
  static std::unique_ptr<ElfFile> Open(const std::string& path);

  ElfFile(std::string path, Descriptor file, Elf* elf);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return path_; }
  Elf* elf() const { return elf_; }

  // Each of these is empty if the file has none.
  std::string BuildId() const;
  std::string DebugLink() const;

  // The function symbol that contains `address`; empty if none does.
  std::string_view SymbolAt(uint64_t address);

 private:
  RangeIndex<std::string_view> ReadSymbols() const;

  std::string path_;
  Descriptor file_;
  Elf* elf_;
  std::optional<RangeIndex<std::string_view>> symbols_;
};

// In lower case, as build ids are written.
std::string ToHex(const void* bytes, size_t size);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_ELF_FILE_H_
