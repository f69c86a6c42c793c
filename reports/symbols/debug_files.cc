#include "reports/symbols/debug_files.h"

#include <algorithm>
#include <utility>

#include "util/file.h"

namespace heldmem::reports {

std::vector<std::unique_ptr<ElfFile>> FindDebugFiles(
    const std::string& path, const std::string& build_id,
    const DebugSearch& search) {
  std::vector<std::unique_ptr<ElfFile>> files;
  if (build_id.size() < 4 ||
      build_id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return files;
  }
  const auto consider = [&](const std::string& folder,
                            const std::string& name) {
    const std::string candidate = folder + "/" + name;
    if (std::ranges::any_of(files, [&](const auto& file) {
          return IsSameFile(file->path(), candidate);
        })) {
      return;
    }
    std::unique_ptr<ElfFile> file = ElfFile::Open(candidate);
    if (file && file->BuildId() == build_id) files.push_back(std::move(file));
  };

  std::vector<std::string> roots = {""};
  if (!search.process_root.empty()) roots.push_back(search.process_root);
  std::vector<std::string> trees = search.folders;
  for (const std::string& root : roots) {
    trees.push_back(root + "/usr/lib/debug");
  }

  // Beside the binary, in a tree that mirrors its path, or at the top of one.
  const std::string home = FolderOf(path);
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    folders.push_back(root + home);
    folders.push_back(root + home + "/.debug");
  }
  if (const auto real = RealPath(path)) folders.push_back(FolderOf(*real));
  for (const std::string& tree : trees) {
    folders.push_back(tree);
    folders.push_back(std::string(tree).append("/").append(home));
  }

  const std::string name(BaseName(path));
  for (const std::string& folder : folders) {
    consider(folder, name);
    consider(folder, name + ".debug");
  }
  const std::string link = files.empty() ? "" : files.front()->DebugLink();
  if (!link.empty()) {
    for (const std::string& folder : folders) consider(folder, link);
  }
  const std::string by_id =
      ".build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2);
  for (const std::string& tree : trees) consider(tree, by_id + ".debug");

  // In a folder that the user named, the file may have any name.
  constexpr size_t kMaxFilesTried = 10'000;
  for (const std::string& folder : search.folders) {
    const std::vector<std::string> names = ListFolder(folder);
    for (size_t i = 0; i < std::min(names.size(), kMaxFilesTried); ++i) {
      consider(folder, names[i]);
    }
  }
  return files;
}

}  // namespace heldmem::reports
