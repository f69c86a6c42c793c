// Where the library finds itself among the loaded objects, and whether it can
// profile from there. Found once, before any hook is bound.

#ifndef ALLOCATOR_HOST_PLACEMENT_H_
#define ALLOCATOR_HOST_PLACEMENT_H_

#include <link.h>

#include <cstdint>
#include <span>

namespace heldmem {

// With any of these, the library takes itself out of the program's calls.
enum class Obstacle : uint8_t {
  kNone,
  kNotPreloaded,  // It came through dlopen or dlmopen, or is behind libc.
  kSecondCopy,
  kSanitizer,  // One that has its own malloc, and must know of every thread.
};

struct Placement {
  Obstacle obstacle = Obstacle::kNone;
  // Set if it is a library behind us.
  const link_map* sanitizer = nullptr;
  // An allocator behind us that would recurse for ever under an auditor.
  const link_map* audited_allocator = nullptr;

  // Objects behind us that must not get the program's calls: that allocator,
  // one that would hide the sanitizer's malloc, and further copies of us.
  std::span<const link_map* const> bypassed() const {
    return {bypassed_objects, bypassed_count};
  }
  const link_map* bypassed_objects[8] = {};
  size_t bypassed_count = 0;
};

const Placement& ThisPlacement();

// Follows RememberLaunch.
void FindPlacement();

// AddressSanitizer ends a program in which another library precedes its own.
// Between these two calls it sees neither us nor what is bypassed.
void HideFromSanitizer();
void StopHidingFromSanitizer();

// Says in one line what is amiss, if the user should know.
void ReportPlacement();

}  // namespace heldmem

#endif  // ALLOCATOR_HOST_PLACEMENT_H_
