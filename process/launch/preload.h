// Builds LD_PRELOAD from the installed tree.

#ifndef HELDMEM_PROCESS_LAUNCH_PRELOAD_H_
#define HELDMEM_PROCESS_LAUNCH_PRELOAD_H_

#include <array>
#include <string>
#include <string_view>
#include "util/error.h"

namespace heldmem::process {

struct Backend {
  std::string_view name;
  std::string_view library;  // Under lib/; empty if none is needed.
};

inline constexpr std::array<Backend, 3> kBackends = {{
    {"glibc", ""},
    {"jemalloc", "heldmem/libjemalloc.so.2"},
    {"mimalloc", "heldmem/libmimalloc.so.3"},
}};

// Why `backend` cannot be had under musl, and what to do.
Error NeedsGlibc(std::string_view backend, std::string_view why);

// PREFIX/lib, given that this program is PREFIX/bin/heldmem.
std::string InstalledLibraryFolder();

// The loader splits LD_PRELOAD at spaces and colons, and has no escape.
bool FitsInPreload(std::string_view path);

// Another path to `library_folder`: a link in `private_folder`, which nobody
// else may be able to write to. The link stays, for processes that outlive us.
std::string LinkLibraryFolder(const std::string& library_folder,
                              const std::string& private_folder);

// libheldmem, the backend, and then what the caller had, less any other
// libheldmem. An empty `backend` means the program's own allocator; any other
// also displaces allocators in `inherited`. Throws Error if a file is missing,
// or something that the backend needs.
std::string PreloadList(const std::string& library_folder,
                        std::string_view backend, std::string_view inherited);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_PRELOAD_H_
