// Whatever a file holds, reading it ends, stays within bounds, and gives a name
// only to an address inside a symbol.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "platform/loader/elf_image.h"
#include "unwind/buffer_source.h"
#include "unwind/elf_symbols.h"

namespace heldmem {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

void NameAddresses(const ByteSource& file, const SymbolTable& table) {
  std::vector<Elf64_Sym> symbols;
  std::vector<SymbolQuery> queries = {{.address = 0}, {.address = UINT64_MAX}};
  Elf64_Sym symbol;
  while (symbols.size() < table.symbol_count &&
         file.Read(table.symbols + symbols.size() * sizeof symbol, &symbol)) {
    symbols.push_back(symbol);
    if (queries.size() > 30) continue;
    queries.push_back({.address = symbol.st_value});
    queries.push_back({.address = symbol.st_value + symbol.st_size});
  }
  std::ranges::sort(queries, {}, &SymbolQuery::address);
  Elf64_Sym buffer[5];
  MatchSymbols(file, table, queries, buffer);
  for (const SymbolQuery& query : queries) {
    if (query.name == 0) continue;
    Require(std::ranges::any_of(symbols, [&](const Elf64_Sym& holder) {
      return holder.st_name == query.name && holder.st_value <= query.address &&
             query.address - holder.st_value < holder.st_size;
    }));
    char text[300];
    const std::string_view name = ReadSymbolName(file, table, query.name, text);
    Require(name.size() <= sizeof text && name.find('\0') == name.npos);
  }
}

void Exercise(const ByteSource& file) {
  if (const std::optional<ElfLayout> layout = ReadFileLayout(file)) {
    Require(layout->identity.build_id_size <= layout->identity.build_id.size());
  }
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    if (const std::optional<SymbolTable> table = FindSymbolTable(file, type)) {
      NameAddresses(file, *table);
    }
  }
}

}  // namespace
}  // namespace heldmem

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::Exercise(
      heldmem::BufferSource({reinterpret_cast<const char*>(data), size}));
  return 0;
}
