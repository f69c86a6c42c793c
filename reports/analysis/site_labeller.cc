#include "reports/analysis/site_labeller.h"

#include <algorithm>
#include <string>
#include <utility>

#include "reports/analysis/authorship.h"
#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/method.h"
#include "reports/symbols/names.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMaxCallers = 24;  // More than any terminal has room for.

bool ServesAllCallers(const Frame& frame) {
  return frame.author == Author::kPool || frame.author == Author::kAllocator;
}

bool IsComprehension(const Frame& frame) {
  return frame.kind == FrameKind::kPython && frame.passes_on &&
         frame.name.ends_with("comp>");
}

// The higher, the better a frame serves as a site.
int RankOf(const Frame& frame) {
  if (ServesAllCallers(frame)) return 10;
  if (frame.passes_on) return 0;
  const bool chosen = frame.author == Author::kChosen;
  switch (frame.role) {
    case FrameRole::kUserMethod:
      if (frame.author == Author::kApplication) return 7;
      return chosen ? 9 : frame.author == Author::kLibrary ? 5 : 6;
    case FrameRole::kLibraryMethod:
      return chosen ? 9 : frame.author == Author::kPrivateLibrary ? 5 : 4;
    case FrameRole::kPlatformMethod:
      return chosen ? 9 : 3;
    case FrameRole::kCaller:
    case FrameRole::kInterpreter:
    case FrameRole::kWrapper:
      return chosen ? 9 : 2;
    case FrameRole::kStripped:
      return chosen ? 8 : 1;
    default:
      return 0;
  }
}

bool IsInLibrary(const Frame& frame) {
  return frame.author == Author::kLibrary ||
         frame.author == Author::kPrivateLibrary;
}

bool IsWorthShowing(FrameRole caller, FrameRole site) {
  if (!IsMethod(site)) {
    return caller != FrameRole::kStandardLibrary &&
           caller != FrameRole::kOperatorNew;
  }
  return IsMethod(caller) && (caller != FrameRole::kPlatformMethod ||
                              site == FrameRole::kPlatformMethod);
}

std::string_view ClassOf(const Frame& method) {
  return method.name.substr(0, method.name.rfind('.'));
}

bool IsInRuntime(const Frame& frame) {
  return StartsWithAny(BaseName(frame.module), {"libc.so", "libc-", "ld-musl",
                                                "libpthread", "libstdc++"});
}

}  // namespace

SiteLabeller::SiteLabeller(const Profile& profile, StringTable& labels)
    : profile_(profile), labels_(labels), names_(profile.frames.size()) {
  for (const Frame& frame : profile.frames) {
    highest_rank_ = std::max(highest_rank_, RankOf(frame));
  }
}

const SiteLabeller::Names& SiteLabeller::FindNames(uint32_t id) {
  const Frame& frame = profile_.frames[id];
  Names& names = names_[id].emplace(
      Names{.file = labels_.Intern(frame.file), .line = frame.line});
  if (IsMethod(frame.role)) {
    const Method method = ParseMethod(frame.kind, frame.name);
    names.label = labels_.Intern(method.label);
    if (frame.file.empty()) {
      names.file = labels_.Intern(method.file);
      names.line = method.line;
    } else if (frame.line == 0 && frame.kind == FrameKind::kJava) {
      names.file = StringTable::kEmpty;  // It would only repeat the class.
    }
  } else if (frame.author == Author::kAllocator) {
    names = {.label = labels_.Intern(frame.library)};
  } else {
    names.label = labels_.Intern(ShortName(frame.name));
  }
  if (frame.role == FrameRole::kStripped) {
    names.module_label = labels_.Intern(
        std::string("[").append(BaseName(frame.module)).append("]"));
  }
  return names;
}

// `stack` without the marker and the start-up code at its outer end.
SiteLabeller::Frames SiteLabeller::WithoutStartUp(Frames stack) const {
  while (stack.size() > 1) {
    const FrameRole role = Role(stack.back());
    // A stripped program's _start.
    const bool calls_start_up =
        Role(stack[stack.size() - 2]) == FrameRole::kStartUp;
    if (role != FrameRole::kMarker && role != FrameRole::kStartUp &&
        !(role == FrameRole::kStripped &&
          (calls_start_up || IsInRuntime(profile_.frames[stack.back()])))) {
      break;
    }
    stack = stack.first(stack.size() - 1);
  }
  return stack;
}

size_t SiteLabeller::SitePosition(Frames stack) const {
  stack = WithoutStartUp(stack);
  size_t best = stack.size() - 1;
  int best_rank = 0;
  for (size_t i = 0; i < stack.size() && best_rank < highest_rank_; ++i) {
    if (const int rank = RankOf(At(stack[i])); rank > best_rank) {
      best = i;
      best_rank = rank;
    }
  }
  if (best_rank > RankOf(Frame())) return OutOfClassLoader(stack, best);
  for (size_t i = 0; i <= best; ++i) {
    if (!IsInLibrary(At(stack[i]))) continue;
    const size_t entry = EndOfLibrary(stack, i);
    if (entry >= best) return OutOfLibraries(stack, i, best);
    i = entry;
  }
  return best;
}

// Only a class loader can call defineClass, and it does so for its own caller.
size_t SiteLabeller::OutOfClassLoader(Frames stack, size_t site) const {
  const Frame& loader = At(stack[site]);
  if (site == 0 || loader.author == Author::kChosen ||
      !At(stack[site - 1]).name.ends_with("ClassLoader.defineClass")) {
    return site;
  }
  for (size_t i = site + 1; i < stack.size(); ++i) {
    const Frame& frame = At(stack[i]);
    if (RankOf(frame) >= RankOf(loader) && ClassOf(frame) != ClassOf(loader)) {
      return i;
    }
  }
  return site;
}

// The outermost frame of the library that `position` is in: its entry point.
size_t SiteLabeller::EndOfLibrary(Frames stack, size_t position) const {
  // Linked in without its debug information, SQLite has functions that do not
  // show whose they are.
  constexpr size_t kMostNameless = 8;
  const Frame& first = At(stack[position]);
  const size_t most_gap =
      first.library == "sqlite3" && first.file.empty() ? kMostNameless : 0;
  for (size_t i = position + 1;
       i < stack.size() && i <= position + 1 + most_gap; ++i) {
    const Frame& frame = At(stack[i]);
    if (frame.library == first.library) {
      position = i;
    } else if (!frame.file.empty()) {
      break;
    }
  }
  return position;
}

// Whether `caller` only hands the program over to the library at `entry`. Its
// name would then stand for all that the program does.
bool SiteLabeller::Launches(Frames stack, size_t caller, size_t entry) const {
  constexpr size_t kLauncherDepth = 2;
  const Frame& called = At(stack[entry]);
  if (stack.size() - caller <= kLauncherDepth && SoundsLikeMain(called.name)) {
    return true;
  }
  return called.author == Author::kPrivateLibrary &&
         (At(stack[caller]).name == "main" ||
          Role(stack[caller]) == FrameRole::kStripped);
}

// From `position` in the library that has `site`, outwards to its caller.
size_t SiteLabeller::OutOfLibraries(Frames stack, size_t position,
                                    size_t site) const {
  // The site, if the library that we are in turns out to be the program.
  size_t own = site;
  while (true) {
    const size_t entry = EndOfLibrary(stack, position);
    for (size_t i = position; i <= entry; ++i) {
      const Frame& frame = At(stack[i]);
      if (frame.role != FrameRole::kCaller || frame.passes_on) continue;
      if (own < position) own = i;
      site = i;
    }
    size_t caller = entry + 1;
    while (caller < stack.size() && RankOf(At(stack[caller])) == 0 &&
           Role(stack[caller]) != FrameRole::kStub) {
      ++caller;
    }
    if (caller == stack.size() || Launches(stack, caller, entry)) return own;
    const Frame& frame = At(stack[caller]);
    if (!IsInLibrary(frame)) {
      // Where the caller has no name, the entry point says most.
      return frame.role == FrameRole::kCaller &&
                     frame.author == Author::kProgram
                 ? caller
                 : site;
    }
    position = caller;
  }
}

// One name for all the frames `inside` a site: the outermost, which is what the
// site's author wrote, or where a run of stripped frames allocated.
StringId SiteLabeller::CalleeOfFunction(Frames inside) {
  StringId callee = StringTable::kEmpty;
  StringId run = StringTable::kEmpty;
  for (const uint32_t id : inside) {
    const Names& names = NamesOf(id);
    const bool continues_run =
        Role(id) == FrameRole::kStripped && names.module_label == run;
    if (Role(id) != FrameRole::kOperatorNew && !continues_run) {
      callee = names.label;
    }
    run = names.module_label;
  }
  return callee;
}

StringId SiteLabeller::CalleeOfMethod(Frames inside) {
  for (size_t i = inside.size(); i-- > 0;) {
    if (IsMethod(Role(inside[i])) && !IsComprehension(At(inside[i]))) {
      return NamesOf(inside[i]).label;
    }
  }
  return StringTable::kEmpty;
}

// Where the innermost method entered native code, past the runtime's glue.
StringId SiteLabeller::NativeCalleeOfMethod(Frames inside) {
  StringId function = StringTable::kEmpty;
  StringId module = StringTable::kEmpty;
  for (const uint32_t id : inside) {
    const Frame& frame = profile_.frames[id];
    if (IsMethod(frame.role)) break;
    // Unsafe's native half would only repeat the method's name.
    if (BaseName(frame.module) == "libjvm.so" &&
        !(AllocatesForCaller(frame.name) && frame.name.starts_with("jni_"))) {
      continue;
    }
    // Which of Python's functions made an object would only split its line.
    if (frame.author == Author::kRuntime &&
        ContainsAny(BaseName(frame.module), {"python"})) {
      continue;
    }
    if (frame.role == FrameRole::kCaller) function = NamesOf(id).label;
    if (module == StringTable::kEmpty) module = NamesOf(id).module_label;
  }
  return function != StringTable::kEmpty ? function : module;
}

SiteLabels SiteLabeller::LabelSite(Frames stack, size_t site) {
  const Names& names = NamesOf(stack[site]);
  SiteLabels labels = {
      .name = names.label, .file = names.file, .line = names.line};
  const Frames inside = stack.first(site);
  if (IsMethod(Role(stack[site]))) {
    labels.callee = CalleeOfMethod(inside);
    if (labels.callee == StringTable::kEmpty) {
      labels.callee = NativeCalleeOfMethod(inside);
    }
  } else if (At(stack[site]).author != Author::kAllocator) {
    labels.callee = CalleeOfFunction(inside);
  }
  return labels;
}

std::string NameInFull(std::string_view name, std::string_view file) {
  std::string full(name);
  if (name.starts_with('<') && !file.empty()) {
    full.append(" in ").append(BaseName(file));
  }
  return full;
}

StringId SiteLabeller::LabelHolder(Frames stack) {
  if (stack.empty()) return labels_.Intern("[no stack]");
  const uint32_t site = stack[SitePosition(stack)];
  if (At(site).author == Author::kPool) {
    return labels_.Intern("Netty's buffer pool");
  }
  const Names& names = NamesOf(site);
  return IsMethod(Role(site)) ? labels_.Intern(NameInFull(labels_[names.label],
                                                          labels_[names.file]))
                              : names.label;
}

StringId SiteLabeller::LabelNativeCallee(Frames stack, size_t site) {
  const Frames inside = stack.first(site);
  return CalleeOfMethod(inside) == StringTable::kEmpty
             ? StringTable::kEmpty
             : NativeCalleeOfMethod(inside);
}

std::vector<StringId> SiteLabeller::LabelCallers(Frames stack, size_t site) {
  if (ServesAllCallers(At(stack[site]))) return {};
  const FrameRole site_role = Role(stack[site]);
  // Where nothing has a name, offsets are all that tells callers apart.
  const bool keep_offsets = site_role == FrameRole::kStripped;
  StringId previous = NamesOf(stack[site]).label;
  std::vector<StringId> callers;
  callers.reserve(std::min(kMaxCallers, stack.size() - site));
  bool beyond_stub = false;
  for (const uint32_t id : WithoutStartUp(stack).subspan(site + 1)) {
    // What started the runtime is the same for all its stacks.
    if (beyond_stub && Role(id) == FrameRole::kInterpreter) break;
    beyond_stub |= Role(id) == FrameRole::kStub && !IsMethod(site_role);
    if (!IsWorthShowing(Role(id), site_role) || IsComprehension(At(id))) {
      continue;
    }
    const StringId label = Role(id) == FrameRole::kStripped && !keep_offsets
                               ? NamesOf(id).module_label
                               : NamesOf(id).label;
    if (std::exchange(previous, label) == label) continue;
    callers.push_back(label);
    if (callers.size() == kMaxCallers) break;
  }
  return callers;
}

}  // namespace heldmem::reports
