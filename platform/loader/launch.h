// What the kernel and the loader said when the program started. Copied early,
// because programs overwrite their arguments, and because getauxval sets errno.

#ifndef HELDMEM_PLATFORM_LOADER_LAUNCH_H_
#define HELDMEM_PLATFORM_LOADER_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heldmem {

struct Launch {
  uintptr_t program_headers = 0;
  size_t program_header_count = 0;
  uintptr_t first_break = 0;  // Where the main heap starts.
  uintptr_t main_thread =
      0;  // Its thread pointer; 0 if another one attached us.
  // The loader was run as the program, so /proc/self/exe is the loader.
  bool through_loader = false;
  // The program is setuid or the like, and must not trust its environment.
  bool secure = false;
  bool under_gvisor = false;
  // We were loaded into a running program, behind all that it had.
  bool is_attached = false;

  // The rest is valid only until the program's main starts.
  std::string_view name;  // The executable or script, as it was named to exec.
  std::string_view first_argument;
  char** environment = nullptr;
};

const Launch& ThisLaunch();

// Call on the main thread. Works even before libc has initialised itself.
void RememberLaunch();

// Call first, on any thread, where we come late.
void RememberAttaching(uintptr_t first_break);

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_LAUNCH_H_
