// Why a snapshot was taken. A file and its name carry the reason as text, so
// one that a newer writer added still opens. Needs no heap.

#ifndef HELDMEM_SCHEMA_REASON_H_
#define HELDMEM_SCHEMA_REASON_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heldmem::schema {

enum class Reason : uint8_t {
  kSignal,
  kRequest,
  kPeriodic,
  kPeak,
  kLimit,
  kExit
};

// In the order of Reason. None has a dash, which divides a file's name.
inline constexpr std::array<std::string_view, 6> kReasonNames = {
    "signal", "request", "periodic", "peak", "limit", "exit"};

constexpr std::string_view NameOf(Reason reason) {
  return kReasonNames[static_cast<size_t>(reason)];
}

constexpr std::optional<Reason> ParseReason(std::string_view name) {
  for (size_t i = 0; i < kReasonNames.size(); ++i) {
    if (kReasonNames[i] == name) return static_cast<Reason>(i);
  }
  return std::nullopt;
}

}  // namespace heldmem::schema

#endif  // HELDMEM_SCHEMA_REASON_H_
