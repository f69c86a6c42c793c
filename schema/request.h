// How the heldmem command asks a profiled process for something.
//
// The command listens on an abstract Unix stream socket named after a random
// token, and queues kRequestSignal with the token and a Command as its value.
// So only someone who may signal the process can ask. The process connects and
// sends one Reply byte, then that reply's body, and closes. The command checks
// with SO_PEERCRED that the process itself answered.
//
// The process drops a request when it has too many waiting. The same request
// sent again is then safe: one that is still waiting is not queued twice.

#ifndef HELDMEM_SCHEMA_REQUEST_H_
#define HELDMEM_SCHEMA_REQUEST_H_

#include <cstdint>
#include <string_view>

namespace heldmem::request {

// glibc keeps this signal for thread cancellation. A program cannot catch,
// block or wait for it through libc, so a request never reaches the program,
// and glibc's own handler ignores a signal from another process. It is fatal
// when nothing catches it: check SigCgt in /proc/PID/status before sending.
inline constexpr int kRequestSignal = 32;

enum class Command : uint8_t {
  kWriteSnapshot = 1,   // Answered with kPath.
  kStreamSnapshot = 2,  // Answered with kData; no file is written.
  kTrim = 3,            // Answered with kTrimmed.
  // As the first two, with a scan for lost blocks. Meanwhile the process makes
  // further connections, for kProgress. It gives up when one is refused.
  kWriteScan = 4,
  kStreamScan = 5,
};

enum class Reply : char {
  kPath = 'P',      // The file's absolute path, as the process sees it.
  kData = 'D',      // The bytes of a snapshot file.
  kTrimmed = 'T',   // Resident bytes before and after, in decimal, with a space
                    // between.
  kProgress = 'G',  // The bytes that have been scanned, in decimal.
  kError = 'E',     // One line that gives the cause.
};

inline constexpr int kTokenBits = 56;
inline constexpr uint64_t kTokenMask = (uint64_t{1} << kTokenBits) - 1;

// The socket's name is a zero byte, this, and the token in decimal.
inline constexpr std::string_view kSocketPrefix = "heldmem-";

// The signal's sival_ptr. Its si_code is SI_QUEUE.
constexpr uint64_t Pack(Command command, uint64_t token) {
  return static_cast<uint64_t>(command) << kTokenBits | (token & kTokenMask);
}
constexpr Command CommandOf(uint64_t value) {
  return static_cast<Command>(value >> kTokenBits);
}
constexpr uint64_t TokenOf(uint64_t value) { return value & kTokenMask; }

}  // namespace heldmem::request

#endif  // HELDMEM_SCHEMA_REQUEST_H_
