#include "allocator/host/host.h"

#include "allocator/host/placement.h"
#include "base/file.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

constinit Host host;

// A program goes by the name that it was run as, or by that of its file.
[[gnu::noinline]] bool IsListed(std::string_view only) {
  if (ListNames(only, ProgramPath()) ||
      ListNames(only, ThisLaunch().first_argument)) {
    return true;
  }
  char file[sizeof(Path)];
  return ListNames(only, ReadLink("/proc/self/exe", file));
}

}  // namespace

const Host& ThisHost() { return host; }

void StopProfiling() { host.profiling = false; }

void RememberHost(const char* const* variables) {
  const Launch& launch = ThisLaunch();
  // Whoever runs a setuid program may also signal it, and must learn nothing.
  if (launch.secure) return;
  const Settings& settings = host.settings = ParseSettings(variables, nullptr);
  host.is_wanted = settings.only.empty() || IsListed(settings.only);
  host.profiling =
      host.is_wanted && ThisPlacement().obstacle == Obstacle::kNone;
  if (!host.profiling) return;

  host.folder.Truncate(0);
  const bool is_first = host.program.empty();
  host.program = BaseName(ProgramPath());
  host.folder_is_chosen = !settings.folder.empty();
  std::string_view folder =
      host.folder_is_chosen ? settings.folder : settings.temporary_folder;
  while (folder.size() > 1 && folder.ends_with('/')) folder.remove_suffix(1);
  if (host.folder_is_chosen && folder.starts_with('~')) {
    MakeAbsolute(settings.home, &host.folder);
    folder.remove_prefix(1);
    if (host.folder.view().ends_with('/') && !folder.empty()) {
      folder.remove_prefix(1);
    }
    host.folder.Append(folder);
  } else {
    MakeAbsolute(folder, &host.folder);
  }
  for (char** entry = launch.environment; is_first && *entry != nullptr;
       ++entry) {
    if ((**entry == 'M' || **entry == 'G' || **entry == 'H') &&
        IsAllocatorSetting(*entry)) {
      host.allocator_settings.Append(*entry, '\0');
    }
  }
}

}  // namespace heldmem
