// Scratch files and error messages, for the unit tests of the command.

#ifndef HELDMEM_UTIL_TEST_SUPPORT_H_
#define HELDMEM_UTIL_TEST_SUPPORT_H_

#include <string>
#include <string_view>
#include "util/error.h"

namespace heldmem::inline util {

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

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_TEST_SUPPORT_H_
