// Calls `visit` with each entry of an open folder, "." and ".." included. If it
// returns a bool, false ends the reading.

#ifndef HELDMEM_BASE_ENTRIES_H_
#define HELDMEM_BASE_ENTRIES_H_

#include <dirent.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/file.h"
#include "platform/syscall.h"

namespace heldmem {

template <size_t kBufferBytes = 8192, typename Visit>
void ForEachEntry(const File& folder, Visit visit) {
  alignas(dirent64) char buffer[kBufferBytes];
  int64_t size;
  while ((size = Syscall(SYS_getdents64, folder.fd(), buffer, sizeof buffer)) >
         0) {
    for (int64_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + offset);
      if constexpr (std::is_void_v<decltype(visit(*entry))>) {
        visit(*entry);
      } else if (!visit(*entry)) {
        return;
      }
      offset += entry->d_reclen;
    }
  }
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_ENTRIES_H_
