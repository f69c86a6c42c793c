// Reads values as people type them. Shared by the library and the command, so
// that both accept the same spellings. Spaces and quotes around a value, and
// the case of its letters, never matter.

#ifndef HELDMEM_BASE_PARSE_H_
#define HELDMEM_BASE_PARSE_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace heldmem {

// The largest mean interval between samples.
inline constexpr uint64_t kMaxSampleInterval = uint64_t{1} << 40;

// `text` without the spaces and the pair of quotes around it.
std::string_view Trim(std::string_view text);

bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// "524288", "512k", "512 KiB", "512KB", "0.5M". Every unit is a power of 1024.
std::optional<uint64_t> ParseSize(std::string_view text);

// "30s", "5 min", "1.5h", "1h30m", "250ms". A bare number is seconds.
std::optional<uint64_t> ParseMillis(std::string_view text);

// A size from 1 to kMaxSampleInterval, or 0 for "all".
std::optional<uint64_t> ParseSampleInterval(std::string_view text);

// "1", "on", "yes", "true", and their opposites, and "none".
std::optional<bool> ParseSwitch(std::string_view text);

// "USR2", "SIGUSR2", "12", "RTMIN+3"; 0 for "none". Refuses the signals that
// cannot be caught, that report a fault, or that a program needs for itself.
std::optional<int> ParseSignal(std::string_view text);

}  // namespace heldmem

#endif  // HELDMEM_BASE_PARSE_H_
