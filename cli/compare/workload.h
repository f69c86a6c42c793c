// What to run under each variant, and for how long.

#ifndef HELDMEM_CLI_COMPARE_WORKLOAD_H_
#define HELDMEM_CLI_COMPARE_WORKLOAD_H_

#include <cstdint>
#include <string>
#include <vector>

namespace heldmem::cli {

// Long enough for jemalloc's default decay, of ten seconds.
inline constexpr int64_t kDefaultIdleMillis = 12'000;

// Zero and empty mean that the flag was not given.
struct Workload {
  std::vector<std::string> command;
  std::string ready_command;
  std::string ready_text;
  uint16_t ready_port = 0;
  std::string load;
  int64_t duration_millis = 0;
  int64_t idle_millis = -1;  // Negative if it was not given.
  int64_t timeout_millis = 0;
  uint64_t max_rss = 0;

  bool HasReadyCheck() const {
    return !ready_command.empty() || !ready_text.empty() || ready_port != 0;
  }
  bool IsServer() const {
    return HasReadyCheck() || !load.empty() || duration_millis > 0 ||
           idle_millis >= 0;
  }
  int64_t IdleMillis() const {
    if (!IsServer()) return 0;
    return idle_millis >= 0 ? idle_millis : kDefaultIdleMillis;
  }
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_WORKLOAD_H_
