// Gives an order through ptrace. One thread is stopped, where it holds no lock
// that loading a library needs, and is sent to do that and come back. Only one
// system call of ours changes its course, so we may die at any moment.

#ifndef HELDMEM_PROCESS_ATTACH_BORROW_H_
#define HELDMEM_PROCESS_ATTACH_BORROW_H_

#include <cstdint>
#include <string>

#include "process/attach/remote_image.h"
#include "process/target.h"

namespace heldmem::process {

class Borrower {
 public:
  // Changes nothing. Throws Error if `target` is not a program that it can do.
  Borrower(const Target& target, const RemoteImage& image);

  // Returns the library's answer. `path` is where the process finds it, if it
  // has not loaded it. Throws Error with the cause.
  int64_t Give(const std::string& order, const std::string& path,
               int64_t timeout_millis);

 private:
  bool IsInLockingCode(uintptr_t pc) const;
  bool MayBeInHandler(pid_t thread, const cpu::BorrowedThread& stopped,
                      AddressRange stack, bool is_strict) const;
  bool IsSafe(pid_t thread, const cpu::BorrowedThread& stopped,
              bool is_strict) const;
  bool TryThread(pid_t thread, const std::string& order,
                 const std::string& path, bool is_strict) const;
  void Send(const std::string& order, const std::string& path,
            int64_t timeout_millis) const;

  const Target& target_;
  const RemoteImage& image_;
  std::vector<RemoteObject> locking_;  // libc, the loader, allocators and we.
  std::optional<RemoteObject> loader_, own_;
  cpu::LibraryCall call_ = {};
  uintptr_t code_ = 0;
};

// Throws Error if a seccomp filter could kill `target` for what we would have
// it do, or if that cannot be told.
void RequireHarmlessSeccomp(const Target& target);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_BORROW_H_
