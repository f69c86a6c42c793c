#include "unwind/elf_symbols.h"

#include <algorithm>

#include "base/text.h"

namespace heldmem {
namespace {

bool IsOfKind(const Elf64_Sym& symbol, SymbolKind kind) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return (kind == SymbolKind::kVariable
              ? type == STT_OBJECT
              : type == STT_FUNC || type == STT_GNU_IFUNC ||
                    type == STT_NOTYPE) &&
         symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
         symbol.st_name != 0;
}

// Of two aliases, the one that people write: strdup rather than __strdup.
bool IsPlainerName(const ByteSource& source, const SymbolTable& table,
                   uint32_t name, uint32_t other) {
  const auto clutter = [&](uint32_t offset) {
    char buffer[64];
    const std::string_view text = ReadSymbolName(source, table, offset, buffer);
    return std::pair(text.find_first_not_of('_'), text.size());
  };
  return clutter(name) < clutter(other);
}

void Offer(const ByteSource& source, const SymbolTable& table,
           const Elf64_Sym& symbol, std::span<SymbolQuery> queries) {
  // Queries in one function share their best symbol, so compare names once.
  uint32_t rival = 0;
  bool beats_rival = false;
  for (auto query = std::ranges::lower_bound(queries, symbol.st_value, {},
                                             &SymbolQuery::address);
       query != queries.end() &&
       query->address - symbol.st_value < symbol.st_size;
       ++query) {
    const bool alias = query->name != 0 && symbol.st_size == query->symbol_size;
    if (alias && rival != query->name) {
      rival = query->name;
      beats_rival = IsPlainerName(source, table, symbol.st_name, rival);
    }
    if (alias ? beats_rival
              : query->name == 0 || symbol.st_size < query->symbol_size) {
      query->name = symbol.st_name;
      query->symbol_size = symbol.st_size;
    }
  }
}

}  // namespace

std::optional<SymbolTable> FindSymbolTable(const ByteSource& file,
                                           uint32_t section_type) {
  const std::optional<Elf64_Ehdr> header = ReadElfHeader(file, 0);
  if (!header || header->e_shentsize != sizeof(Elf64_Shdr)) return std::nullopt;
  const auto read_section = [&](uint64_t index, Elf64_Shdr* section) {
    return index < header->e_shnum &&
           file.Read(header->e_shoff + index * sizeof(Elf64_Shdr), section);
  };
  Elf64_Shdr symbols, strings;
  for (uint64_t i = 0; read_section(i, &symbols); ++i) {
    if (symbols.sh_type == section_type &&
        read_section(symbols.sh_link, &strings) &&
        strings.sh_type == SHT_STRTAB) {
      return SymbolTable{symbols.sh_offset, symbols.sh_size / sizeof(Elf64_Sym),
                         strings.sh_offset, strings.sh_size};
    }
  }
  return std::nullopt;
}

void MatchSymbols(const ByteSource& source, const SymbolTable& table,
                  std::span<SymbolQuery> queries, std::span<Elf64_Sym> buffer,
                  SymbolKind kind) {
  for (uint64_t done = 0; done < table.symbol_count; done += buffer.size()) {
    const std::span<Elf64_Sym> batch =
        buffer.first(std::min(buffer.size(), table.symbol_count - done));
    if (!source.Read(table.symbols + done * sizeof(Elf64_Sym), batch.data(),
                     batch.size_bytes())) {
      return;
    }
    for (const Elf64_Sym& symbol : batch) {
      if (IsOfKind(symbol, kind)) Offer(source, table, symbol, queries);
    }
  }
}

std::string_view ReadSymbolName(const ByteSource& source,
                                const SymbolTable& table, uint32_t name,
                                std::span<char> buffer) {
  if (name >= table.strings_size) return {};
  const size_t limit = std::min(buffer.size(), table.strings_size - name);
  // Most names are short.
  for (size_t size = std::min<size_t>(256, limit);; size = limit) {
    if (!source.Read(table.strings + name, buffer.data(), size)) return {};
    std::string_view text(buffer.data(), size);
    const std::string_view found = TakeField(text, {"\0@", 2});
    if (found.size() < size || size == limit) return found;
  }
}

}  // namespace heldmem
