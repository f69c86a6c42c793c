// Names generated code from a perf map: a file of "START SIZE NAME" lines, in
// hex, that a runtime appends to as it generates code.

#ifndef HELDMEM_UNWIND_PERF_MAP_H_
#define HELDMEM_UNWIND_PERF_MAP_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"
#include "unwind/elf_symbols.h"
#include "unwind/frame_names.h"

namespace heldmem {

struct PerfMapEntry {
  uint64_t start;
  uint64_t size;
  std::string_view name;
};

// Takes either case, with or without 0x, and ignores spaces at the ends.
std::optional<PerfMapEntry> ParsePerfMapLine(std::string_view line);

// This process's map, unless it was left by an earlier process with the same
// id, or could have been written by another user.
File OpenPerfMap(uint64_t process_start_wall_nanos);

// Tells `sink` the name of each of `queries`, which are absolute addresses.
// Where entries overlap the last one wins. A last line without its newline may
// be half written, and is ignored. The map need not be open.
void NameFromPerfMap(const File& map, std::span<SymbolQuery> queries,
                     NameSink& sink);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_PERF_MAP_H_
