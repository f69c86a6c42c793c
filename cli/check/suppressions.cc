#include "cli/check/suppressions.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/parse.h"
#include "fmt/format.h"
#include "util/error.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr size_t kLargestFile = 1 << 20;

// A pattern matches anywhere unless ^ or $ ties it, and only * is special.
std::string GlobOf(std::string_view pattern) {
  std::string glob = pattern.starts_with('^') ? "" : "*";
  if (pattern.starts_with('^')) pattern.remove_prefix(1);
  // Our names have no parameters.
  const size_t parameters = pattern.rfind('(');
  const bool has_parameters =
      parameters != std::string_view::npos && parameters > 0 &&
      !pattern.substr(parameters).starts_with("(anonymous") &&
      !(pattern.substr(0, parameters).ends_with("operator") &&
        pattern.substr(parameters) == "()");
  const bool is_tied = has_parameters || pattern.ends_with('$');
  if (is_tied) {
    pattern =
        pattern.substr(0, has_parameters ? parameters : pattern.size() - 1);
  }
  for (const char letter : pattern) {
    if (letter != '*') glob += '\\';
    glob += letter;
  }
  return is_tied ? glob : glob + '*';
}

}  // namespace

void Suppressions::Read(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::optional<std::string> text =
      file ? ReadUpTo(file, kLargestFile + 1) : std::nullopt;
  if (!text) throw SystemError(path);
  if (text->size() > kLargestFile) {
    throw Error(path + ": larger than the limit of " +
                FormatSize(kLargestFile));
  }
  Parse(*text, path);
}

void Suppressions::Parse(std::string_view text, const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf", kLeak = "leak:";
  if (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  for (const std::string_view whole : Split(text, "\r\n")) {
    const std::string_view line = Trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view pattern =
        line.starts_with(kLeak) ? Trim(line.substr(kLeak.size())) : "";
    if (pattern.empty()) {
      throw Error(fmt::format(
          "{}:{}: expected `leak:PATTERN`, as LeakSanitizer takes it, not `{}`",
          path, 1 + std::count(text.data(), whole.data(), '\n'),
          line.substr(0, 60)));
    }
    patterns_.push_back(GlobOf(pattern));
  }
}

bool Suppressions::Match(std::string_view text) const {
  const std::string name(text);
  return !name.empty() &&
         std::ranges::any_of(patterns_, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
         });
}

std::vector<reports::Tally> Suppressions::Apply(
    const reports::Snapshot& snapshot) const {
  std::vector<reports::Tally> left =
      Map(snapshot.stacks, &reports::Stack::lost);
  if (patterns_.empty()) return left;
  const auto matches = [&](uint32_t id) {
    const reports::Location& location = snapshot.locations[id];
    return (location.mapping &&
            Match(
                snapshot.strings[snapshot.mappings[*location.mapping].path])) ||
           std::ranges::any_of(location.lines, [&](const reports::Line& line) {
             return Match(snapshot.strings[line.name]) ||
                    Match(snapshot.strings[line.file]);
           });
  };
  // By stack: whether some of its blocks are covered, and how many bytes.
  std::vector<bool> covers(left.size());
  std::vector<uint64_t> covered(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    covers[i] = left[i].objects > 0 &&
                std::ranges::any_of(snapshot.stacks[i].locations, matches);
    if (covers[i]) left[i] = {};
  }
  std::vector<const reports::Retainer*> open;
  for (const reports::Retainer& retainer : snapshot.retainers) {
    if (retainer.root == reports::RootKind::kLostRoot) {
      open.push_back(&retainer);
    }
  }
  while (std::erase_if(open, [&](const reports::Retainer* retainer) {
           if (std::ranges::none_of(retainer->links, [&](const auto& link) {
                 return link.sample && covers[*link.sample];
               })) {
             return false;
           }
           covers[retainer->sample] = true;
           covered[retainer->sample] += retainer->bytes;
           return true;
         }) > 0) {
  }
  for (size_t i = 0; i < left.size(); ++i) {
    if (covered[i] > 0) {
      left[i] =
          left[i].Scaled(1 - std::min(1.0, Ratio(covered[i], left[i].bytes)));
    }
  }
  return left;
}

}  // namespace heldmem::cli
