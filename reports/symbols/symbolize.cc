#include "reports/symbols/symbolize.h"

#include <elfutils/libdwelf.h>

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "reports/symbols/dwarf_index.h"
#include "reports/symbols/names.h"

namespace heldmem::reports {
namespace {

struct DwarfCloser {
  void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
};
using DwarfHandle = std::unique_ptr<Dwarf, DwarfCloser>;

DwarfHandle OpenDwarf(const ElfFile& file) {
  return DwarfHandle(dwarf_begin_elf(file.elf(), DWARF_C_READ, nullptr));
}

// All that is known about one executable or library.
class Module {
 public:
  Module(const std::string& path, const std::string& build_id,
         const DebugSearch& search)
      : files_(FindDebugFiles(path, build_id, search)) {
    for (const auto& file : files_) {
      dwarf_ = OpenDwarf(*file);
      if (dwarf_ && HasUnits() && AttachSharedDwarf(*file, search)) {
        index_.emplace(dwarf_.get());
        return;
      }
    }
  }

  bool has_debug_info() const { return index_.has_value(); }

  void Improve(Location& location, uint64_t address, StringTable& strings) {
    const std::vector<SourceFrame> frames =
        index_ ? index_->FramesAt(address) : std::vector<SourceFrame>();
    Line outermost = location.lines.back();
    if (location.kind == FrameKind::kStripped) {
      std::string_view symbol = SymbolAt(address);
      if (symbol.empty() && !frames.empty()) symbol = frames.back().symbol;
      if (!symbol.empty()) {
        outermost.name = outermost.symbol = strings.Intern(symbol);
        location.kind = FrameKind::kNative;
      }
    }
    location.lines.clear();
    for (const SourceFrame& frame : frames) {
      const StringId file = strings.Intern(frame.file);
      if (&frame == &frames.back()) {
        outermost.file = file;
        outermost.number = frame.line;
      } else if (!frame.symbol.empty()) {
        const StringId symbol = strings.Intern(frame.symbol);
        location.lines.push_back({symbol, symbol, file, frame.line});
      }
    }
    location.lines.push_back(outermost);
  }

 private:
  bool HasUnits() const {
    Dwarf_CU* first = nullptr;
    return dwarf_get_units(dwarf_.get(), nullptr, &first, nullptr, nullptr,
                           nullptr, nullptr) == 0;
  }

  // dwz moves what several debug files share into another. libdw would open
  // that by itself, but without checking its build id.
  bool AttachSharedDwarf(const ElfFile& file, const DebugSearch& search) {
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t id_size =
        dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &id);
    if (id_size <= 0) return id_size == 0;
    const std::string real = RealPath(file.path()).value_or(file.path());
    shared_dwarf_.reset();
    shared_files_ =
        FindDebugFiles(name[0] == '/' ? name : FolderOf(real) + "/" + name,
                       ToHex(id, id_size), search);
    if (shared_files_.empty()) return false;
    shared_dwarf_ = OpenDwarf(*shared_files_.front());
    if (shared_dwarf_) dwarf_setalt(dwarf_.get(), shared_dwarf_.get());
    return shared_dwarf_ != nullptr;
  }

  std::string_view SymbolAt(uint64_t address) {
    for (const auto& file : files_) {
      const std::string_view symbol = file->SymbolAt(address);
      if (!symbol.empty()) return symbol;
    }
    return "";
  }

  // Each of these points into the ones above it.
  std::vector<std::unique_ptr<ElfFile>> files_;
  std::vector<std::unique_ptr<ElfFile>> shared_files_;
  DwarfHandle shared_dwarf_;
  DwarfHandle dwarf_;
  std::optional<DwarfIndex> index_;
};

}  // namespace

void Symbolize(Snapshot& snapshot, const DebugSearch& search) {
  // By path and build id: a library that was loaded many times is read once.
  std::map<std::pair<StringId, StringId>, std::vector<Location*>> by_module;
  for (Location& location : snapshot.locations) {
    const bool is_code = location.kind == FrameKind::kNative ||
                         location.kind == FrameKind::kStripped;
    if (!is_code || !location.mapping || search.is_off) continue;
    const Mapping& mapping = snapshot.mappings[*location.mapping];
    if (mapping.has_debug_info) continue;
    by_module[{mapping.path, mapping.build_id}].push_back(&location);
  }
  for (const auto& [key, locations] : by_module) {
    Module module(std::string(snapshot.strings[key.first]),
                  std::string(snapshot.strings[key.second]), search);
    for (Location* location : locations) {
      Mapping& mapping = snapshot.mappings[*location->mapping];
      mapping.has_debug_info = module.has_debug_info();
      module.Improve(*location, location->address - mapping.load_bias,
                     snapshot.strings);
    }
  }
  DemangleNames(snapshot);
}

}  // namespace heldmem::reports
