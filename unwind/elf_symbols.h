// Names addresses by streaming over a symbol table, which is never held whole.

#ifndef HELDMEM_UNWIND_ELF_SYMBOLS_H_
#define HELDMEM_UNWIND_ELF_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"
#include "base/kernel_copy.h"
#include "platform/loader/elf_image.h"

namespace heldmem {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const File& file) : file_(file) {}
  bool Read(uint64_t position, void* to, size_t size) const override {
    return file_.ReadAt(position, {static_cast<char*>(to), size}).size() ==
           size;
  }

 private:
  const File& file_;
};

// As ProbedMemory, for memory that somebody may be unmapping.
class KernelCopiedMemory final : public ByteSource {
 public:
  bool Read(uint64_t position, void* to, size_t size) const override {
    return CopyThroughKernel(position, to, size);
  }
};

// Where a symbol table and its strings lie in a ByteSource.
struct SymbolTable {
  uint64_t symbols = 0;
  uint64_t symbol_count = 0;
  uint64_t strings = 0;
  uint64_t strings_size = 0;
};

// A file's section of type SHT_SYMTAB or SHT_DYNSYM.
std::optional<SymbolTable> FindSymbolTable(const ByteSource& file,
                                           uint32_t section_type);

struct SymbolQuery {
  uint64_t address = 0;  // In the file's own addresses.
  uint32_t tag = 0;      // For the caller.

  // The best symbol so far. A `name` of 0 means that none holds the address.
  uint32_t name = 0;
  uint64_t symbol_size = 0;
};

enum class SymbolKind : uint8_t { kFunction, kVariable };

// Finds the symbol that holds each address. A symbol names only the bytes
// within its size, never a neighbour's. `queries` must be sorted by address.
// `buffer` is scratch space; a larger one means fewer reads.
void MatchSymbols(const ByteSource& source, const SymbolTable& table,
                  std::span<SymbolQuery> queries, std::span<Elf64_Sym> buffer,
                  SymbolKind kind = SymbolKind::kFunction);

// The string at `name`, without a version suffix, cut to fit `buffer`. Empty if
// it cannot be read.
std::string_view ReadSymbolName(const ByteSource& source,
                                const SymbolTable& table, uint32_t name,
                                std::span<char> buffer);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_ELF_SYMBOLS_H_
