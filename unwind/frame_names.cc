#include "unwind/frame_names.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/clock.h"
#include "base/file.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

bool IsExecutable(const Module& module) { return module.path[0] == '\0'; }

// qemu-user answers for the program at the first alone, which is gone once the
// main thread has ended.
Text<64> ExecutableLink() {
  return MainThreadHasEnded() ? ProcPath("exe") : Text<64>("/proc/self/exe");
}

bool IsSameBuild(const File& file, const Module& module, bool may_be_replaced) {
  struct stat info = {};
  if (!file || !file.Stat(&info) || !S_ISREG(info.st_mode)) return false;
  const std::optional<ElfLayout> layout = ReadFileLayout(FileSource(file));
  if (!layout || layout->identity != module.layout.identity) return false;
  if (layout->identity.build_id_size > 0 || !may_be_replaced) return true;
  // Two builds can have one layout and differ in their names alone.
  return info.st_mtim.tv_sec * kNanosPerSecond + info.st_mtim.tv_nsec <=
         module.first_seen_wall_nanos;
}

File OpenModule(const Module& module) {
  if (IsExecutable(module)) {
    File file = File::Open(ExecutableLink().c_str());
    if (IsSameBuild(file, module, /*may_be_replaced=*/false)) return file;
  }
  Path path;
  ModulePath(module, &path);
  File file = File::Open(path.c_str());
  if (IsSameBuild(file, module, /*may_be_replaced=*/true)) return file;
  return {};
}

class Namer {
 public:
  Namer(std::span<SymbolQuery> queries, NameSink& sink, SymbolKind kind)
      : queries_(queries), sink_(sink), kind_(kind) {}

  void Match(const ByteSource& source, const SymbolTable& table) {
    constexpr uint64_t kPart = 16 * kSymbolsPerRead;
    for (uint64_t done = 0; done < table.symbol_count && !sink_.HasEnded();
         done += kPart) {
      SymbolTable part = table;
      part.symbols += done * sizeof(Elf64_Sym);
      part.symbol_count = std::min(kPart, table.symbol_count - done);
      MatchSymbols(source, part, queries_, symbols_, kind_);
    }
  }

  std::string_view NameOf(const ByteSource& source, const SymbolTable& table,
                          const SymbolQuery& query) {
    if (query.name != last_name_) {
      last_name_ = query.name;
      last_text_ = query.name == 0
                       ? std::string_view()
                       : ReadSymbolName(source, table, query.name, text_);
    }
    return last_text_;
  }

  bool NameFromFile(const Module& module) {
    const File file = OpenModule(module);
    if (!file) return false;
    const FileSource source(file);
    std::optional<SymbolTable> table = FindSymbolTable(source, SHT_SYMTAB);
    if (!table) table = FindSymbolTable(source, SHT_DYNSYM);
    if (!table) return false;
    Match(source, *table);
    for (const SymbolQuery& query : queries_) {
      if (sink_.HasEnded()) break;
      sink_.OnName(query.tag, NameOf(source, *table, query));
    }
    return true;
  }

  void NameFromMemory(CodeMap& code, uint32_t module) {
    const KernelCopiedMemory memory;
    const std::optional<CodeMap::LoadedModule> loaded =
        code.WhereLoaded(module);
    if (loaded) Match(memory, loaded->exports);
    for (const SymbolQuery& query : queries_) {
      std::string_view name;
      if (query.name != 0) {
        name = NameOf(memory, loaded->exports, query);
        // What was read counts only if the library is still there.
        const std::optional<CodeMap::LoadedModule> now =
            code.WhereLoaded(module);
        if (!now || now->bias != loaded->bias) name = {};
      }
      const char* kept =
          kind_ == SymbolKind::kVariable
              ? nullptr
              : std::atomic_ref(code.frames()[query.tag].kept_name)
                    .load(std::memory_order_acquire);
      sink_.OnName(query.tag, kept != nullptr ? kept : name);
    }
  }

 private:
  static constexpr size_t kSymbolsPerRead = 1024;

  std::span<SymbolQuery> queries_;
  NameSink& sink_;
  SymbolKind kind_;
  Elf64_Sym symbols_[kSymbolsPerRead];
  char text_[kLongestName];
  uint32_t last_name_ = 0;
  std::string_view last_text_;
};

}  // namespace

void ModulePath(const Module& module, Path* path) {
  path->Truncate(0);
  if (!IsExecutable(module)) {
    path->Append(module.path);
    return;
  }
  char target[sizeof(Path)];
  std::string_view text = ReadLink(ExecutableLink().c_str(), target);
  if (text.empty() || ThisLaunch().through_loader) text = ProgramPath();
  constexpr std::string_view kDeleted = " (deleted)";
  if (text.ends_with(kDeleted)) text.remove_suffix(kDeleted.size());
  path->Append(text);
}

void NameFrames(CodeMap& code, uint32_t module, std::span<SymbolQuery> queries,
                NameSink& sink, SymbolKind kind) {
  std::ranges::sort(queries, {}, &SymbolQuery::address);
  Namer namer(queries, sink, kind);
  if (!namer.NameFromFile(code.modules()[module])) {
    namer.NameFromMemory(code, module);
  }
}

}  // namespace heldmem
