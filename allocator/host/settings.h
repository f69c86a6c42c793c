// The HELDMEM_* variables.

#ifndef HELDMEM_ALLOCATOR_HOST_SETTINGS_H_
#define HELDMEM_ALLOCATOR_HOST_SETTINGS_H_

#include <signal.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace heldmem {

inline constexpr uint64_t kDefaultSampleInterval = uint64_t{512} << 10;

enum class PythonDetail : uint8_t { kOff, kFrames, kObjects };

struct Settings {
  // Mean bytes between samples; 0 records every block.
  uint64_t sample_interval = kDefaultSampleInterval;
  bool sample_interval_is_chosen = false;
  std::optional<uint64_t> seed;
  int signal = SIGUSR2;            // 0 for none.
  uint64_t every_millis = 0;       // 0 for never.
  uint64_t trim_every_millis = 0;  // Likewise.
  uint64_t wait_millis = 40;       // 0 for no limit.
  bool watch_limit = true;
  uint64_t limit_bytes = 0;  // 0 for the cgroup's.
  bool at_exit = false;
  bool scans_at_exit = false;
  bool java_frames = true;
  PythonDetail python = PythonDetail::kObjects;
  uint64_t keep_bytes = uint64_t{256} << 20;

  // These point into the environment.
  std::string_view folder;  // A ~ at its start stands for `home`.
  std::string_view home;
  std::string_view temporary_folder = "/tmp";
  std::string_view only;
  std::string_view preload;
};

// Reads a null-terminated list of NAME=value. `complain`, unless null, gets one
// line for each bad value or unknown name. An empty value counts as unset.
Settings ParseSettings(const char* const* environment,
                       void (*complain)(std::string_view line));

// Whether `program`, a name or a path, is in the list `only`.
bool ListNames(std::string_view only, std::string_view program);

// Whether NAME=value configures an allocator, and so belongs in snapshots.
bool IsAllocatorSetting(std::string_view entry);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_HOST_SETTINGS_H_
