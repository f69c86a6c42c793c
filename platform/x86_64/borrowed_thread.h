// For the heldmem command: makes a stopped thread of another process load a
// library and call it. The thread then puts all back by itself and goes on, so
// it needs nothing more of the tracer once its registers are set.

#ifndef HELDMEM_PLATFORM_X86_64_BORROWED_THREAD_H_
#define HELDMEM_PLATFORM_X86_64_BORROWED_THREAD_H_

#include <sys/user.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace heldmem::cpu {

// Addresses in that process. Each function has the C signature of its name.
struct LibraryCall {
  uintptr_t errno_location;
  // From errno to the word that dlerror reads; or 0.
  intptr_t dlerror_offset;
  uintptr_t dlopen, dlerror;  // The second may be 0.
  uint64_t dlopen_flags;
  uintptr_t receipt;
  uint64_t nonce;
  uint64_t caught_signals;   // As in /proc/PID/status.
  uintptr_t path, argument;  // BorrowedThread::Frame sets these.
};

// What the thread leaves at LibraryCall::receipt; `nonce` comes last.
struct CallReceipt {
  uint64_t nonce;
  int64_t result;  // Of the library's entry point; or -1, and dlerror's text.
  char error[112];
};

class BorrowedThread {
 public:
  using Registers = user_regs_struct;  // NT_PRSTATUS

  // It can lie anywhere.
  static std::string_view Code();
  static bool IsSupported();

  explicit BorrowedThread(const Registers& registers) : registers_(registers) {}

  uintptr_t pc() const { return registers_.rip; }
  uintptr_t sp() const { return registers_.rsp; }
  uintptr_t thread_pointer() const { return registers_.fs_base; }

  // The system call that the stop cut short, or -1; and its arguments.
  int64_t CutCall() const;
  uint64_t Argument(int index) const;

  // Whether such a call waits for the outside world, and so holds no lock of
  // libc's allocator or loader; and may begin again after it was cut short.
  static bool IsIdleWait(int64_t call, uint64_t second, uint64_t third);

  // The kernel restarts only some calls after a stop. This has it restart all
  // idle waits. Returns whether that changed the registers.
  bool RestartIdleWait();

  // Returns what to write at the new sp(), and sets the registers for the call.
  std::string Frame(uintptr_t code, LibraryCall call, std::string_view path,
                    std::string_view argument);

  const Registers& registers() const { return registers_; }

 private:
  Registers registers_;
};

// The thread's registers and mask, in the frame that begins at a return address
// into kSignalReturn.
struct SignalFrame {
  uintptr_t pc, sp;
  uint64_t mask;
};
inline constexpr size_t kSignalFrameBytes = 312;
SignalFrame ReadSignalFrame(std::string_view bytes);

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_X86_64_BORROWED_THREAD_H_
