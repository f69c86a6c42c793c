#include "unwind/code_map.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/check.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/signal_block.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"
#include "unwind/code_site.h"

namespace heldmem {
namespace {

constexpr Step kBrokenStep(kHiddenFrame, {.kind = FrameRule::kUnknown});

// A runtime can generate code for ever. Later frames go without names.
constexpr uint32_t kMostGeneratedFrames = 1 << 17;

constexpr FrameRule kGeneratedRule = [] {
  FrameRule rule = cpu::kFramePointerRule;
  rule.kind = FrameRule::kGenerated;
  return rule;
}();

// Trampolines, such as Python's, may keep no frame pointer. But they return
// right after their call.
FrameRule RuleFromEpilogue(uintptr_t pc) {
  cpu::Epilogue code;
  return ProbeAndRead(reinterpret_cast<const cpu::Epilogue*>(pc), &code)
             ? cpu::RuleFromEpilogue(code).value_or(kGeneratedRule)
             : kGeneratedRule;
}

uint64_t HashFrame(uint32_t module, uint64_t address) {
  return SpreadBits(uint64_t{module} << 40 ^ address);
}

SymbolTable ExportsOf(const link_map& map) {
  const LoadedObject object(map);
  const std::span<const Elf64_Sym> symbols = object.symbols();
  return {reinterpret_cast<uintptr_t>(symbols.data()), symbols.size(),
          reinterpret_cast<uintptr_t>(object.strings().data()),
          object.strings().size()};
}

// The program may have changed folder since it opened the library.
void FindPath(const link_map& object, const ElfLayout& layout, Path* path) {
  const std::string_view name = ThisLibc().path_of(object);
  std::string_view folder;
  if (!name.empty() && !name.starts_with('/')) {
    folder = ThisLibc().folder_when_loaded(object,
                                           {object.l_addr + layout.extent.start,
                                            object.l_addr + layout.extent.end});
  }
  if (folder.empty()) {
    // The executable and the vDSO have no slash in their names.
    if (name.find('/') != name.npos) return MakeAbsolute(name, path);
    path->Append(name);
    return;
  }
  while (!folder.empty()) {
    const std::string_view part = TakeField(folder, "/");
    if (!part.empty() && part != ".") path->Append('/', part);
  }
  path->Append('/', BaseName(name));
}

}  // namespace

template <typename Function>
void CodeMap::Exclusively(Function function) {
  const SignalBlock block;
  const LockGuard guard(lock_);
  if (guard) side_stack_.Call(function);
}

Step CodeMap::Learn(uintptr_t pc, bool interrupted, bool guessed) {
  std::optional<Step> step;
  Exclusively([&] {
    step = cache_.Find(Key(pc, interrupted));
    if (step) return;
    step = Describe(pc, interrupted, guessed);
    if (step) cache_.Add(Key(pc, interrupted), *step);
  });
  return step.value_or(kBrokenStep);
}

// Returns nothing when it lacks memory, so that the answer is not cached.
std::optional<Step> CodeMap::Describe(uintptr_t pc, bool interrupted,
                                      bool guessed) {
  const uintptr_t address = interrupted ? pc : pc - 1;
  const LoadedModule* loaded = FindLoaded(address);
  if (loaded == nullptr) {
    const link_map* object = FindObject(address);
    if (object == nullptr) return DescribeGenerated(address, guessed);
    loaded = TrackLoaded(*object);
    if (loaded == nullptr) return std::nullopt;
  }

  const uint32_t module = loaded->module;
  const uintptr_t bias = loaded->bias;
  // Other things get mapped in the gaps between a module's segments.
  if (!modules_[module].layout.code.Contains(address - bias)) {
    return modules_[module].layout.FlagsAt(address - bias) == 0
               ? DescribeGenerated(address, guessed)
               : kBrokenStep;
  }
  if (const std::optional<FrameId> known = FindFrame(module, address - bias)) {
    return frames_[*known].step;
  }
  const CodeSite site = DescribeCode(
      {modules_[module].layout, bias}, pc, interrupted,
      modules_[module].style == CodeStyle::kChained ? &kGeneratedRule
                                                    : nullptr);
  if (site.address == 0) return kBrokenStep;
  if (loaded->object == hidden_) return Step(kHiddenFrame, site.rule);
  std::optional<FrameId> frame = FindFrame(module, site.address - bias);
  if (!frame) frame = AddFrame(module, site.address - bias, site.rule);
  if (!frame) return std::nullopt;
  return Step(*frame, site.rule);
}

std::optional<Step> CodeMap::DescribeGenerated(uintptr_t address,
                                               bool guessed) {
  if (!IsReadable(address)) return std::nullopt;
  // What a guess leads to could be unmapped under us, so it is not read.
  const FrameRule rule =
      guessed ? kGeneratedRule : RuleFromEpilogue(address + 1);
  std::optional<FrameId> frame = FindFrame(kNoModule, address);
  if (!frame && generated_frames_ < kMostGeneratedFrames) {
    ++generated_frames_;
    frame = AddFrame(kNoModule, address, rule);
  }
  return Step(frame.value_or(kGeneratedFrame), rule);
}

CodeMap::LoadedModule* CodeMap::FindLoaded(uintptr_t address) {
  for (uint32_t i = 0; i < loaded_.size(); ++i) {
    LoadedModule& loaded = loaded_[i];
    if (loaded.object != nullptr &&
        modules_[loaded.module].layout.code.Contains(address - loaded.bias)) {
      return &loaded;
    }
  }
  return nullptr;
}

CodeMap::LoadedModule* CodeMap::TrackLoaded(const link_map& object) {
  uint32_t vacant = loaded_.size();
  for (uint32_t i = 0; i < loaded_.size(); ++i) {
    if (loaded_[i].object == &object) return &loaded_[i];
    if (loaded_[i].object == nullptr) vacant = i;
  }
  const std::optional<ElfLayout> layout = ReadLoadedLayout(object);
  if (!layout) return nullptr;
  const std::optional<uint32_t> module =
      InternModule(object, *layout,
                   notice_ == nullptr ? CodeStyle::kOrdinary : notice_(object));
  if (!module || (vacant == loaded_.size() && !loaded_.Append({})) ||
      (watch_ != nullptr && !watch_(&object))) {
    return nullptr;
  }
  LoadedModule& loaded = loaded_[vacant];
  loaded.module = *module;
  loaded.bias = object.l_addr;
  loaded.exports = ExportsOf(object);
  loaded.named_before = 0;
  const AddressRange code = {layout->code.start + object.l_addr,
                             layout->code.end + object.l_addr};
  // The steps of generated code that was here once no longer hold.
  if (HadGeneratedCode(code)) cache_.Clear();
  std::atomic_ref(loaded.object).store(&object, std::memory_order_release);
  return &loaded;
}

bool CodeMap::HadGeneratedCode(AddressRange range) const {
  if (generated_frames_ == 0) return false;
  if (generated_frames_ == kMostGeneratedFrames) return true;
  for (FrameId id = kFirstOrdinaryFrame; id < frames_.size(); ++id) {
    if (frames_[id].module == kNoModule &&
        range.Contains(frames_[id].address)) {
      return true;
    }
  }
  return false;
}

void CodeMap::Configure(WatchFunction watch, const link_map* hidden,
                        NoticeFunction notice) {
  watch_ = watch;
  notice_ = notice;
  hidden_ = hidden;
  initial_objects_ = CountInitialObjects();
}

bool CodeMap::CameWithProgram(const link_map& object) const {
  const link_map* map = MainObject();
  for (uint32_t i = 1; i < initial_objects_ && map != nullptr && map != &object;
       ++i) {
    map = map->l_next;
  }
  return map == &object;
}

std::optional<uint32_t> CodeMap::InternModule(const link_map& object,
                                              const ElfLayout& layout,
                                              CodeStyle style) {
  Path path;
  FindPath(object, layout, &path);
  for (uint32_t i = modules_.size(); i-- > 0;) {
    if (modules_[i].layout.identity == layout.identity &&
        modules_[i].path == path.view()) {
      return i;
    }
  }
  const char* kept_path = strings_.Copy(path.view());
  if (kept_path == nullptr ||
      !modules_.Append({kept_path, layout, object.l_addr, WallNanos(),
                        !CameWithProgram(object), style})) {
    return std::nullopt;
  }
  return modules_.size() - 1;
}

std::optional<FrameId> CodeMap::FindFrame(uint32_t module,
                                          uint64_t address) const {
  return frame_index_.Find(HashFrame(module, address), [&](FrameId id) {
    return frames_[id].module == module && frames_[id].address == address;
  });
}

std::optional<FrameId> CodeMap::AddFrame(uint32_t module, uint64_t address,
                                         FrameRule rule) {
  HELDMEM_CHECK(lock_.HeldByThisThread());
  while (frames_.size() < kFirstOrdinaryFrame) {
    if (!frames_.Append({kNoModule, 0, {}, nullptr})) return std::nullopt;
  }
  const FrameId id = frames_.size();
  if (id == kFirstRuntimeFrame ||
      !frames_.Append({module, address, Step(id, rule), nullptr}) ||
      !frame_index_.Add(HashFrame(module, address), id)) {
    return std::nullopt;
  }
  return id;
}

void CodeMap::ForgetObject(const link_map* object) {
  // No lock for a block that is no object: the caller may be a signal handler
  // that interrupted the holder of a lock which `watch_` needs.
  for (uint32_t i = 0; i < loaded_.size(); ++i) {
    const std::atomic_ref tracked(loaded_[i].object);
    if (tracked.load(std::memory_order_relaxed) != object) continue;
    Exclusively([&] {
      cache_.Clear();
      tracked.store(nullptr, std::memory_order_relaxed);
    });
  }
}

void CodeMap::ForgetOpenedObjects() {
  for (uint32_t i = 0; i < loaded_.size(); ++i) {
    const link_map* object =
        std::atomic_ref(loaded_[i].object).load(std::memory_order_relaxed);
    if (object != nullptr && !CameWithProgram(*object)) ForgetObject(object);
  }
}

void CodeMap::KeepNames(const link_map* object) {
  if (loaded_.size() == 0) return;
  Exclusively([&] {
    for (uint32_t i = 0; i < loaded_.size(); ++i) {
      if (loaded_[i].object == object) KeepNamesOf(loaded_[i]);
    }
  });
}

void CodeMap::KeepNamesOf(LoadedModule& loaded) {
  const ProbedMemory memory;
  SymbolQuery batch[256];
  Elf64_Sym symbols[256];
  char name[4096];
  for (FrameId& id = loaded.named_before; id < frames_.size();) {
    size_t count = 0;
    for (; id < frames_.size() && count < std::size(batch); ++id) {
      if (frames_[id].module == loaded.module &&
          frames_[id].kept_name == nullptr) {
        batch[count++] = {.address = frames_[id].address, .tag = id};
      }
    }
    if (count == 0) return;
    const std::span queries(batch, count);
    std::ranges::sort(queries, {}, &SymbolQuery::address);
    MatchSymbols(memory, loaded.exports, queries, symbols);
    for (const SymbolQuery& query : queries) {
      std::atomic_ref(frames_[query.tag].kept_name)
          .store(query.name == 0
                     ? ""
                     : strings_.Copy(ReadSymbolName(memory, loaded.exports,
                                                    query.name, name)),
                 std::memory_order_release);
    }
  }
}

std::optional<uint32_t> CodeMap::ModuleAt(uintptr_t address) {
  std::optional<uint32_t> module;
  Exclusively([&] {
    const link_map* object = FindObject(address);
    const LoadedModule* loaded =
        object == nullptr ? nullptr : TrackLoaded(*object);
    if (loaded != nullptr) module = loaded->module;
  });
  return module;
}

std::optional<CodeMap::LoadedModule> CodeMap::WhereLoaded(uint32_t module) {
  std::optional<LoadedModule> found;
  Exclusively([&] {
    for (uint32_t i = 0; i < loaded_.size(); ++i) {
      if (loaded_[i].object != nullptr && loaded_[i].module == module) {
        found = loaded_[i];
      }
    }
  });
  return found;
}

}  // namespace heldmem
