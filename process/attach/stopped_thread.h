// A thread that we trace and have stopped. It goes on as it was when this ends,
// or when our own thread does.

#ifndef HELDMEM_PROCESS_ATTACH_STOPPED_THREAD_H_
#define HELDMEM_PROCESS_ATTACH_STOPPED_THREAD_H_

#include <sys/types.h>

#include <functional>
#include <optional>

#include "platform/borrowed_thread.h"

namespace heldmem::process {

class StoppedThread {
 public:
  explicit StoppedThread(pid_t id);
  ~StoppedThread();
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;

  // Of the attempt to trace it; or 0.
  int error() const { return error_; }
  // Nothing if it has ended, is about to take a signal, or would not stop.
  const std::optional<cpu::BorrowedThread>& state() const { return state_; }

  bool SetRegisters(const cpu::BorrowedThread& state) const;

 private:
  pid_t id_;
  int error_ = 0;
  int signal_ = 0;  // That it was about to take.
  std::optional<cpu::BorrowedThread> state_;
};

// One that never stopped is let go only when its tracer ends, so this calls
// `work` on a thread of its own. It passes on what that throws.
void AsTracer(const std::function<void()>& work);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_STOPPED_THREAD_H_
