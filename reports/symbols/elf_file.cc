#include "reports/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace heldmem::reports {

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  Descriptor descriptor = OpenRegularFile(path);
  if (!descriptor) return nullptr;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr);
  auto file = std::make_unique<ElfFile>(path, std::move(descriptor), elf);
  return elf_kind(elf) == ELF_K_ELF ? std::move(file) : nullptr;
}

ElfFile::ElfFile(std::string path, Descriptor file, Elf* elf)
    : path_(std::move(path)), file_(std::move(file)), elf_(elf) {}

ElfFile::~ElfFile() { elf_end(elf_); }

std::string ElfFile::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &bytes);
  return size > 0 ? ToHex(bytes, size) : "";
}

std::string ElfFile::DebugLink() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  return name != nullptr ? name : "";
}

std::string_view ElfFile::SymbolAt(uint64_t address) {
  if (!symbols_) symbols_ = ReadSymbols();
  const std::string_view* name = symbols_->Find(address);
  return name != nullptr ? *name : "";
}

RangeIndex<std::string_view> ElfFile::ReadSymbols() const {
  using Range = RangeIndex<std::string_view>::Range;
  std::vector<Range> ranges;
  for (Elf_Scn* section = elf_nextscn(elf_, nullptr); section != nullptr;
       section = elf_nextscn(elf_, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
          symbol.st_shndx == SHN_UNDEF) {
        continue;
      }
      if (const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name)) {
        ranges.push_back(
            {symbol.st_value, symbol.st_value + symbol.st_size, name});
      }
    }
  }
  // Of several names for one function, the shortest is usually the public one.
  std::ranges::stable_sort(ranges, std::greater<>(), [](const Range& range) {
    return range.value.size();
  });
  return RangeIndex<std::string_view>(std::move(ranges));
}

std::string ToHex(const void* bytes, size_t size) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string hex;
  for (const char byte :
       std::string_view(static_cast<const char*>(bytes), size)) {
    hex += {kDigits[byte >> 4 & 15], kDigits[byte & 15]};
  }
  return hex;
}

}  // namespace heldmem::reports
