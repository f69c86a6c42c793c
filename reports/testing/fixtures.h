// What the unit tests of the reports share.

#ifndef HELDMEM_REPORTS_TESTING_FIXTURES_H_
#define HELDMEM_REPORTS_TESTING_FIXTURES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reports/snapshot/snapshot.h"
#include "reports/util/error.h"

namespace heldmem::reports {

// An exact snapshot of "demo", pid 42, with no stacks yet.
Snapshot EmptySnapshot();

// Adds a stack that holds `bytes` in one block, and has allocated twice that.
// Frames go innermost first, as "name", "name@file:line", "library+0xOFFSET",
// "library!name", "java!name", "perf!name", "[generated code]", "[thread NAME]"
// or "[marker]".
Stack& AddStack(Snapshot& snapshot, const std::vector<std::string>& frames,
                uint64_t bytes);

// A new, empty folder.
std::string ScratchFolder();

void WriteFile(const std::string& path, std::string_view bytes,
               int mode = 0644);
std::string ReadFile(const std::string& path);

// The message of the Error that `action` throws, or "no error".
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_TESTING_FIXTURES_H_
