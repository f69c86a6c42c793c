// Failures that the user is told about, each in one line.

#ifndef HELDMEM_UTIL_ERROR_H_
#define HELDMEM_UTIL_ERROR_H_

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace heldmem::inline util {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line is at fault, and nothing was done.
class UsageError : public Error {
 public:
  using Error::Error;
};

// "WHAT: No such file or directory".
inline Error SystemError(const std::string& what, int code = errno) {
  return Error(what + ": " + std::strerror(code));
}

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_ERROR_H_
