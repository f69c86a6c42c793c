#include "allocator/scan/retainers.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>

#include "allocator/profile/tracking.h"
#include "allocator/scan/loaded_data.h"
#include "platform/loader/find_object.h"
#include "unwind/frame_names.h"

namespace heldmem {
namespace {

using schema::RootKind;

// Names the variables and vtables at some addresses. Equal texts have one copy.
class DataNames final : NameSink {
 public:
  struct Entry {
    uintptr_t address;
    std::string_view name, file;
  };

  explicit DataNames(ScanFindings& findings) : findings_(findings) {}

  bool Want(uintptr_t address) {
    if (address == 0 || Find(address)) return true;
    return entries_.Append({address, {}, {}}) &&
           index_.Add(SpreadBits(address), entries_.size() - 1);
  }

  bool Resolve() {
    MappedArray<SymbolQuery> queries;
    if (!queries.Reset(entries_.size())) return false;
    ForEachLoaded([&](const link_map& object, const ElfLayout& layout) {
      size_t count = 0;
      for (uint32_t i = 0; i < entries_.size(); ++i) {
        const uint64_t address = entries_[i].address - object.l_addr;
        if (layout.extent.Contains(address)) {
          queries[count++] = {.address = address, .tag = i};
        }
      }
      const std::optional<uint32_t> module =
          count == 0
              ? std::nullopt
              : code_map.ModuleAt(reinterpret_cast<uintptr_t>(object.l_ld));
      if (!module) return;
      Path path;
      ModulePath(code_map.modules()[*module], &path);
      file_ = Keep(path.view());
      NameFrames(code_map, *module, queries.span().first(count), *this,
                 SymbolKind::kVariable);
    });
    return true;
  }

  Entry operator[](uintptr_t address) const {
    const std::optional<uint32_t> id = Find(address);
    return id ? entries_[*id] : Entry();
  }

  std::string_view VtableAt(uintptr_t address) {
    const std::optional<uint32_t> id = Find(address);
    if (!id) return {};
    std::string_view& name = entries_[*id].name;
    if (name.empty()) name = NameFromTypeInfo(address);
    return name.starts_with("_ZTV") ? name : std::string_view();
  }

  std::string_view Keep(std::string_view text) {
    uint64_t hash = 0;
    for (const char letter : text) {
      hash = SpreadBits(hash + letter) ^ hash >> 32;
    }
    if (const std::optional<uint32_t> id = text_index_.Find(
            hash, [&](uint32_t i) { return texts_[i] == text; })) {
      return texts_[*id];
    }
    if (text.empty() ||
        text.size() > sizeof findings_.text - findings_.text_size) {
      return {};
    }
    char* start = findings_.text + findings_.text_size;
    findings_.text_size += text.copy(start, text.size());
    const std::string_view kept(start, text.size());
    return texts_.Append(kept) && text_index_.Add(hash, texts_.size() - 1)
               ? kept
               : std::string_view();
  }

 private:
  std::optional<uint32_t> Find(uintptr_t address) const {
    return index_.Find(SpreadBits(address), [&](uint32_t i) {
      return entries_[i].address == address;
    });
  }

  void OnName(FrameId tag, std::string_view name) override {
    entries_[tag].name = Keep(name);
    entries_[tag].file = file_;
  }

  // A stripped file still has it. Only the file's own constants are read, so
  // that nothing from the heap can come into a snapshot.
  std::string_view NameFromTypeInfo(uintptr_t vtable) {
    constexpr std::string_view kNone = "?";
    uintptr_t info = 0, text = 0;
    if (!ProbeAndRead(reinterpret_cast<const uintptr_t*>(vtable) - 1, &info) ||
        info == 0 ||
        !ProbeAndRead(reinterpret_cast<const uintptr_t*>(info) + 1, &text)) {
      return kNone;
    }
    const link_map* object = FindObject(text);
    const ElfLayout layout =
        object == nullptr ? ElfLayout()
                          : ReadLoadedLayout(*object).value_or(ElfLayout());
    Text<1000> name("_ZTV");
    for (; object != nullptr &&
           (layout.FlagsAt(text - object->l_addr) & (PF_R | PF_W)) == PF_R &&
           !name.full();
         ++text) {
      const char letter = *reinterpret_cast<const char*>(text);
      if (letter == '\0') return Keep(name.view());
      if (letter <= ' ' || letter > '~') break;
      if (letter != '*') name.Append(letter);  // It marks a type of one file.
    }
    return kNone;
  }

  ScanFindings& findings_;
  StableVector<Entry> entries_;
  StableVector<std::string_view> texts_;
  HashIndex index_, text_index_;
  std::string_view file_;
};

bool IsLost(RootKind root) {
  return root == RootKind::kNoRoot || root == RootKind::kLostRoot;
}

// Texts are compared by where they are kept.
auto KeyOf(const ScanFindings::Retainer& of) {
  return std::tuple(of.stack, of.root, of.root_name.data(), of.root_file.data(),
                    of.root_stack, of.vtable.data());
}

class RetainerTable {
 public:
  RetainerTable(const Copied& process, const Trails& trails, DataNames& names)
      : process_(process), trails_(trails), names_(names) {}

  bool Add(const ScannedSample& sample, const Way& way) {
    Row row = {{.stack = sample.stack,
                .root = way.root,
                .root_name = {},
                .root_file = {},
                .root_stack = kNoRecord,
                .link_count = 0,
                .links = {},
                .vtable = names_.VtableAt(way.vtable),
                .held = {}},
               way.trail};
    NameRoot(way, row.retainer);
    const ScanFindings::Retainer& made = row.retainer;
    const uint64_t hash = SpreadBits(
        SpreadBits(uint64_t{row.trail} << 32 | made.stack) ^ made.root_stack ^
        reinterpret_cast<uintptr_t>(made.root_name.data()));
    std::optional<uint32_t> id = index_.Find(hash, [&](uint32_t i) {
      return rows_[i].trail == row.trail &&
             KeyOf(rows_[i].retainer) == KeyOf(made);
    });
    if (!id) {
      id = count_;
      if ((count_ == rows_.size() && !rows_.Grow()) ||
          !index_.Add(hash, count_)) {
        return false;
      }
      rows_[count_++] = row;
    }
    rows_[*id].retainer.held += Estimate::OfSample(sample.size, sample.scale);
    return true;
  }

  void Publish() {
    constexpr uint32_t kMostReachable = 5000;
    ScanFindings& findings = process_.findings;
    const std::span<Row> rows = rows_.span().first(count_);
    std::ranges::sort(rows, {}, [](const Row& row) {
      return std::pair(!IsLost(row.retainer.root), -row.retainer.held.bytes);
    });
    uint32_t reachable = 0;
    for (auto& [retainer, trail] :
         rows.first(std::min(rows.size(), std::size(findings.retainers)))) {
      if (!IsLost(retainer.root) && ++reachable > kMostReachable) break;
      for (uint32_t id = trail; id != 0; id = trails_.steps()[id].before) {
        const TrailStep& step = trails_.steps()[id];
        const ScanFindings::Link link = {step.stack,
                                         names_.VtableAt(step.vtable)};
        if (link.stack != kNoRecord || !link.vtable.empty()) {
          retainer.links[retainer.link_count++] = link;
        }
      }
      std::reverse(retainer.links, retainer.links + retainer.link_count);
      findings.retainers[findings.retainer_count++] = retainer;
    }
  }

 private:
  struct Row {
    ScanFindings::Retainer retainer;
    uint32_t trail;
  };

  void NameRoot(const Way& way, ScanFindings::Retainer& retainer) {
    if (way.root == RootKind::kGlobalRoot) {
      retainer.root_name = names_[way.place].name;
      retainer.root_file = names_[way.place].file;
    } else if (way.root == RootKind::kThreadRoot) {
      retainer.root_name = names_.Keep(process_.threads[way.place].name);
    } else if (way.root == RootKind::kMappingRoot) {
      DirectMapping next[1];
      if (process_.java_heap.Contains(way.place)) {
        retainer.root = RootKind::kJavaHeapRoot;
      } else if (!heap_profile.CopyMappings(way.place, next).empty() &&
                 next[0].range.Contains(way.place)) {
        retainer.root_stack = next[0].stack;
      }
    }
  }

  const Copied& process_;
  const Trails& trails_;
  DataNames& names_;
  MappedArray<Row> rows_;
  uint32_t count_ = 0;
  HashIndex index_;
};

}  // namespace

bool ListRetainers(const Copied& process,
                   std::span<const ScannedSample> samples,
                   const Trails& trails) {
  DataNames names(process.findings);
  bool has_room = true;
  for (const Way& way : trails.ways()) {
    has_room &= names.Want(way.vtable) &&
                (way.root != RootKind::kGlobalRoot || names.Want(way.place));
  }
  for (uint32_t i = 0; i < trails.steps().size(); ++i) {
    has_room &= names.Want(trails.steps()[i].vtable);
  }
  if (!has_room || !names.Resolve()) return false;

  RetainerTable table(process, trails, names);
  const std::span<Estimate> lost = process.findings.lost;
  for (size_t i = 0; i < samples.size(); ++i) {
    const ScannedSample& sample = samples[i];
    const Way& way = trails.ways()[i];
    if (sample.block == 0 || sample.stack >= lost.size() ||
        (IsLost(way.root) && !sample.is_own)) {
      continue;
    }
    if (IsLost(way.root)) {
      lost[sample.stack] += Estimate::OfSample(sample.size, sample.scale);
    }
    if (!table.Add(sample, way)) return false;
    ++process.findings.heartbeat;
  }
  table.Publish();
  return true;
}

}  // namespace heldmem
