#include "allocator/host.h"

#include "base/file.h"
#include "base/syscall.h"
#include "unwind/launch.h"

namespace heldmem {
namespace {

constinit Host host;

// A program goes by the name that it was run as, or by that of its file.
[[gnu::noinline]] bool IsListed(std::string_view only) {
  if (ListNames(only, ThisLaunch().path) ||
      ListNames(only, ThisLaunch().first_argument)) {
    return true;
  }
  char file[sizeof(Path)];
  const int64_t size =
      Syscall(SYS_readlink, "/proc/self/exe", file, sizeof file);
  return size > 0 && ListNames(only, {file, static_cast<size_t>(size)});
}

}  // namespace

const Host& ThisHost() { return host; }

Settings RememberHost() {
  const Launch& launch = ThisLaunch();
  // Whoever runs a setuid program may also signal it, and must learn nothing.
  if (launch.secure) return {};
  const Settings settings = ParseSettings(launch.environment, nullptr);
  host.profiling = settings.only.empty() || IsListed(settings.only);
  if (!host.profiling) return settings;

  host.settings = settings;
  host.settings.folder = host.settings.temporary_folder = {};
  host.settings.only = host.settings.preload = {};
  host.program = BaseName(launch.path);
  host.folder_is_chosen = !settings.folder.empty();
  std::string_view folder =
      host.folder_is_chosen ? settings.folder : settings.temporary_folder;
  while (folder.size() > 1 && folder.ends_with('/')) folder.remove_suffix(1);
  MakeAbsolute(folder, &host.folder);
  for (char** entry = launch.environment; *entry != nullptr; ++entry) {
    if ((**entry == 'M' || **entry == 'G' || **entry == 'H') &&
        IsAllocatorSetting(*entry)) {
      host.allocator_settings.Append(*entry, '\0');
    }
  }
  return settings;
}

}  // namespace heldmem
