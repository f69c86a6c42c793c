#include "reports/analysis/scanned.h"

#include <algorithm>
#include <map>
#include <utility>

#include "fmt/format.h"
#include "reports/symbols/names.h"
#include "util/file.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

template <typename Key>
std::pair<Key, uint64_t> Heaviest(const std::map<Key, uint64_t>& sums) {
  const auto most = std::ranges::max_element(
      sums, {}, [](const auto& each) { return each.second; });
  return most == sums.end() ? std::pair<Key, uint64_t>()
                            : std::pair<Key, uint64_t>(*most);
}

class RetainerNamer {
 public:
  RetainerNamer(const Snapshot& snapshot, const Holders& holders)
      : snapshot_(snapshot), holders_(holders) {}

  std::string RootName(const Retainer& retainer) const {
    if (retainer.root_sample) return HolderOf(*retainer.root_sample);
    if (retainer.root != RootKind::kGlobalRoot) return retainer.root_name;
    // GCC numbers the static variables of C's functions.
    const std::string name = Demangle(retainer.root_name);
    const size_t dot = name.rfind('.');
    return ShortName(dot != std::string::npos &&
                             ParseNumber(name.substr(dot + 1))
                         ? name.substr(0, dot)
                         : name);
  }

  std::string RootWords(const Retainer& retainer) const {
    const std::string name = RootName(retainer);
    switch (retainer.root) {
      case RootKind::kGlobalRoot: {
        const std::string_view file = BaseName(retainer.root_file);
        if (name.empty()) {
          return file.empty() ? "a global"
                              : fmt::format("a global of {}", file);
        }
        const bool is_programs =
            snapshot_.mappings.empty() ||
            snapshot_.strings[snapshot_.mappings[0].path] == retainer.root_file;
        return fmt::format("the global `{}`{}{}", name,
                           is_programs ? "" : " of ", is_programs ? "" : file);
      }
      case RootKind::kThreadRoot:
        return fmt::format("the stack or thread-locals of the thread `{}`",
                           name);
      case RootKind::kJavaHeapRoot:
        return "an object in the Java heap";
      case RootKind::kSharedRoot:
        return "shared memory";
      case RootKind::kKernelRoot:
        return "the data of an epoll event or a timer";
      default:
        if (name.starts_with('[') && name.ends_with(']')) {
          return name.substr(1, name.size() - 2);
        }
        return name.empty() ? "a mapping" : "a mapping made by " + name;
    }
  }

  std::vector<std::string> Chain(const Retainer& retainer) {
    std::vector<std::string> chain;
    for (const auto& link : retainer.links) {
      const std::string site = link.sample ? HolderOf(*link.sample) : "";
      const std::string& type = ClassOf(link.vtable);
      if (site == HolderOf(retainer.sample) ||
          (site.empty() && type == ClassOf(retainer.vtable))) {
        continue;
      }
      const std::string step = type.empty() ? site
                               : site.empty()
                                   ? type
                                   : fmt::format("{} from {}", type, site);
      if (!step.empty() && std::ranges::count(chain, step) == 0) {
        chain.push_back(step);
      }
    }
    return chain;
  }

  const std::string& ClassOf(const std::string& vtable) {
    const auto [entry, added] = classes_.try_emplace(vtable);
    if (added && !vtable.empty()) entry->second = ClassOfVtable(vtable);
    return entry->second;
  }

 private:
  const std::string& HolderOf(uint32_t stack) const {
    return holders_.all[holders_.of_stack[stack]].name;
  }

  const Snapshot& snapshot_;
  const Holders& holders_;
  std::map<std::string, std::string> classes_;
};

void AddRetainers(const std::vector<const Retainer*>& retainers,
                  const Tally& held, RetainerNamer& namer,
                  ScannedHolder& holder) {
  std::map<std::string, uint64_t> by_class, by_root;
  uint64_t reachable = 0, all = 0;
  for (const Retainer* retainer : retainers) {
    by_class[namer.ClassOf(retainer->vtable)] += retainer->bytes;
    all += retainer->bytes;
    if (IsOfLost(*retainer)) continue;
    by_root[namer.RootWords(*retainer)] += retainer->bytes;
    reachable += retainer->bytes;
  }
  by_class.erase("");
  if (const auto [name, bytes] = Heaviest(by_class); bytes >= all / 2) {
    holder.class_name = name;
  }
  if (reachable == 0) return;
  holder.reachable = held.Scaled(std::min(
      1.0, Ratio(std::min(reachable,
                          held.bytes - std::min(held.bytes, holder.lost.bytes)),
                 held.bytes)));
  const auto [words, bytes] = Heaviest(by_root);
  holder.root_words = words;
  holder.root_share = Ratio(bytes, reachable);
  std::map<std::vector<std::string>, uint64_t> by_chain;
  for (const Retainer* retainer : retainers) {
    if (IsOfLost(*retainer) || namer.RootWords(*retainer) != words) continue;
    holder.root = retainer->root;
    holder.root_name = namer.RootName(*retainer);
    by_chain[namer.Chain(*retainer)] += retainer->bytes;
  }
  // Where the blocks between are sampled, most chains lack them by chance.
  if (by_chain.size() > 1 && by_chain[{}] < bytes / 10 * 9) {
    by_chain.erase(std::vector<std::string>());
  }
  holder.chain = Heaviest(by_chain).first;
}

}  // namespace

std::string ScannedHolder::Through() const {
  return fmt::format("{}through {}{}{}",
                     root_share > 0.9   ? ""
                     : root_share > 0.5 ? "mostly "
                                        : "partly ",
                     root_words, chain.empty() ? "" : ", then ",
                     Join(chain, ", then "));
}

std::vector<ScannedHolder> GroupScanned(const Snapshot& snapshot,
                                        const Holders& holders) {
  if (!HasProof(snapshot)) return {};
  std::vector<std::vector<const Retainer*>> retainers(holders.all.size());
  for (const Retainer& retainer : snapshot.retainers) {
    retainers[holders.of_stack[retainer.sample]].push_back(&retainer);
  }
  RetainerNamer namer(snapshot, holders);
  std::vector<ScannedHolder> all;
  for (size_t i = 0; i < holders.all.size(); ++i) {
    ScannedHolder holder;
    holder.name = holders.all[i].name;
    for (const uint32_t trace : holders.all[i].traces) {
      holder.lost += holders.profile.traces[trace].stack->lost;
    }
    AddRetainers(retainers[i], holders.all[i].held, namer, holder);
    if (!holder.lost.empty() || !holder.reachable.empty()) {
      all.push_back(std::move(holder));
    }
  }
  return all;
}

const ScannedHolder* FindScanned(const std::vector<ScannedHolder>& all,
                                 std::string_view name) {
  const auto found = std::ranges::find(all, name.substr(0, name.find(" < ")),
                                       &ScannedHolder::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace heldmem::reports
