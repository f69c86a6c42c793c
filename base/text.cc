#include "base/text.h"

#include <errno.h>

namespace heldmem {

std::optional<uint64_t> ParseHex(std::string_view digits) {
  if (digits.empty() || digits.size() > 16) return std::nullopt;
  uint64_t value = 0;
  for (const char digit : digits) {
    const int letter = (digit | 0x20) - 'a';
    const bool decimal = digit >= '0' && digit <= '9';
    if (!decimal && (letter < 0 || letter >= 6)) return std::nullopt;
    value = value << 4 | (decimal ? digit - '0' : letter + 10);
  }
  return value;
}

std::string_view DescribeErrno(int error) {
  switch (error) {
    case EACCES:
      return "Permission denied";
    case EAGAIN:
      return "Resource temporarily unavailable";
    case ECANCELED:
      return "It gave way to the program's exit or exec, or a change of its "
             "rights or namespaces";
    case EDEADLK:
      return "A thread is stopped inside the profiler";
    case ETIME:
      return "No thread can be started, and one of the program's may not be "
             "held up for longer than HELDMEM_WAIT";
    case EDQUOT:
      return "Disk quota exceeded";
    case EEXIST:
      return "File exists";
    case EFBIG:
      return "File too large";
    case EIO:
      return "Input/output error";
    case ELOOP:
      return "Too many levels of symbolic links";
    case EMFILE:
      return "Too many open files";
    case ENAMETOOLONG:
      return "File name too long";
    case ENFILE:
      return "Too many open files in system";
    case ENOENT:
      return "No such file or directory";
    case ENOMEM:
      return "Cannot allocate memory";
    case ENOSPC:
      return "No space left on device";
    case ENOTDIR:
      return "Not a directory";
    case EPERM:
      return "Operation not permitted";
    case EPIPE:
      return "Broken pipe";
    case EROFS:
      return "Read-only file system";
    case ESRCH:
      return "No such process";
    case ESTALE:
      return "Stale file handle";
    default:
      return {};
  }
}

}  // namespace heldmem
