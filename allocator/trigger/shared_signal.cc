#include "allocator/trigger/shared_signal.h"

#include <errno.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>
#include <cstring>

#include "allocator/hooks/hooks.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/interrupted_call.h"
#include "base/fork.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "platform/cpu.h"
#include "platform/loader/find_object.h"
#include "platform/syscall.h"
#include "schema/request.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {
namespace {

// The part of the program's sigaction that the kernel does not hold for it.
struct Disposition {
  uint64_t handler : 56;
  uint64_t wants_info : 1;
  uint64_t one_shot : 1;
  uint64_t restarts : 1;
  uint64_t on_alternate_stack : 1;
  // The handler crashes on a signal that the process did not send itself.
  uint64_t own_signals_only : 1;
  uint64_t unused : 3;

  sighandler_t function() const {
    return reinterpret_cast<sighandler_t>(static_cast<uintptr_t>(handler));
  }
  bool is_function() const {
    return function() != SIG_DFL && function() != SIG_IGN;
  }
};

constexpr int kVirtualFlags =
    static_cast<int>(SA_SIGINFO | SA_RESETHAND | SA_RESTART | SA_ONSTACK);

int KernelSigaction(int number, const struct sigaction* action,
                    struct sigaction* old) {
  return Next<decltype(KernelSigaction)>("sigaction")(number, action, old);
}

// Publishes `program`'s first value.
std::atomic<int> shared_signal = 0;
// One word, so that a handler never sees half of a change.
constinit std::atomic<Disposition> program = Disposition{};

bool RejectsOutsideSignals(sighandler_t handler) {
  // A handler may install itself again, with little stack to search with.
  static constinit std::atomic<sighandler_t> known_not_to_be = nullptr;
  if (handler == known_not_to_be) return false;
  const link_map* object = FindObject(reinterpret_cast<uintptr_t>(handler));
  if (object != nullptr && TakesOnlyOwnSignals(*object)) return true;
  known_not_to_be = handler;
  return false;
}

Disposition DispositionOf(const struct sigaction& action) {
  Disposition disposition = {};
  disposition.handler = reinterpret_cast<uintptr_t>(action.sa_handler);
  disposition.wants_info = (action.sa_flags & SA_SIGINFO) != 0;
  disposition.one_shot = (action.sa_flags & SA_RESETHAND) != 0;
  disposition.restarts = (action.sa_flags & SA_RESTART) != 0;
  disposition.on_alternate_stack = (action.sa_flags & SA_ONSTACK) != 0;
  disposition.own_signals_only =
      disposition.is_function() && RejectsOutsideSignals(action.sa_handler);
  return disposition;
}

// Whether the interrupted thread has just sent the signal to itself, as in
// raise.
bool SentByThisThread(int number, const ucontext_t& context) {
  return cpu::FollowsCallWith(context, ProcessId(), ThreadId(), number);
}

// With no handler to run, a process's own signal can only be meant for us. And
// one that has a single thread may count on that next.
Wait WaitFor(bool from_this_process, bool runs_handler) {
  if (from_this_process && (!runs_handler || ProgramHasOneThread())) {
    return Wait::kUntilWrittenQuickly;
  }
  return runs_handler ? Wait::kBeforeHandler : Wait::kBriefly;
}

// An alternate stack may have room for the program's handler alone.
void RequestFromHandler(bool from_this_process, bool runs_handler,
                        const ucontext_t& context) {
  const auto request = [=] {
    RequestSnapshot(schema::Reason::kSignal,
                    WaitFor(from_this_process, runs_handler));
  };
  const auto bottom = reinterpret_cast<uintptr_t>(context.uc_stack.ss_sp);
  if (cpu::StackPointer() - bottom >= context.uc_stack.ss_size) {
    return request();
  }
  const SignalBlock block;
  CallOnSpareStack(request);
}

HELDMEM_SIGNAL_HANDLER void OnSharedSignal(int number, siginfo_t* info,
                                           void* context) {
  Disposition disposition = program.load();
  const bool from_this_process =
      info->si_code <= 0 && info->si_pid == ProcessId();
  const bool between_threads = from_this_process && info->si_code == SI_TKILL;
  const bool runs_handler = disposition.is_function() &&
                            (between_threads || !disposition.own_signals_only);

  // Runtimes stop their threads with such signals, thousands of times.
  const bool programs_own_business =
      runs_handler && between_threads &&
      (disposition.own_signals_only ||
       !SentByThisThread(number, *static_cast<ucontext_t*>(context)));
  if (!programs_own_business && JobsAreAllowed()) {
    RequestFromHandler(from_this_process, runs_handler,
                       *static_cast<ucontext_t*>(context));
  }
  if (!disposition.is_function()) {
    CancelRestartIfSignalled(*static_cast<ucontext_t*>(context));
  }
  if (!runs_handler) return;

  if (disposition.one_shot) {
    Disposition reset = disposition;
    reset.handler = 0;
    if (!program.compare_exchange_strong(disposition, reset)) return;
  }
  // The kernel passes all three arguments to either kind of handler.
  reinterpret_cast<void (*)(int, siginfo_t*, void*)>(
      static_cast<uintptr_t>(disposition.handler))(number, info, context);
}

// libc's functions on sets refuse the request signal.
constexpr uint64_t kRequestSignalBit = uint64_t{1}
                                       << (request::kRequestSignal - 1);
uint64_t& FirstWord(sigset_t& set) {
  return *reinterpret_cast<uint64_t*>(&set);
}

int InstallOurs(int number, struct sigaction action, Disposition disposition,
                struct sigaction* old) {
  action.sa_sigaction = OnSharedSignal;
  action.sa_flags =
      static_cast<int>((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  // With no handler of the program's, disturb it as little as a signal can.
  if (!disposition.is_function()) {
    action.sa_flags = (action.sa_flags | SA_RESTART | SA_ONSTACK) & ~SA_NODEFER;
    // So that no other signal's frame lands on top of ours. sigfillset would
    // leave out the request signal.
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  } else if (disposition.on_alternate_stack) {
    // There may be room for one frame alone, and the writer sends this signal.
    FirstWord(action.sa_mask) |= kRequestSignalBit;
  }
  return KernelSigaction(number, &action, old);
}

void ShowAsProgramSetIt(Disposition disposition, struct sigaction& action) {
  if (action.sa_sigaction != OnSharedSignal) return;
  action.sa_handler = disposition.function();
  if (!disposition.is_function()) sigemptyset(&action.sa_mask);
  FirstWord(action.sa_mask) &= ~kRequestSignalBit;
  action.sa_flags =
      static_cast<int>((action.sa_flags & ~kVirtualFlags) |
                       (disposition.wants_info ? SA_SIGINFO : 0) |
                       (disposition.one_shot ? SA_RESETHAND : 0) |
                       (disposition.restarts ? SA_RESTART : 0) |
                       (disposition.on_alternate_stack ? SA_ONSTACK : 0));
}

}  // namespace

void ShareSignal(int number) {
  struct sigaction inherited = {};
  if (number == 0 || KernelSigaction(number, nullptr, &inherited) != 0) return;
  program = DispositionOf(inherited);
  shared_signal = number;
  InstallOurs(number, inherited, program, nullptr);
}

bool IsSharedSignal(int number) {
  return number != 0 && number == shared_signal;
}

int ProgramSigaction(int number, const struct sigaction* action,
                     struct sigaction* old) {
  if (!IsSharedSignal(number)) return KernelSigaction(number, action, old);
  Disposition before = program.load();
  int result;
  // A vfork child resets its handlers, and `program` is still its parent's. Our
  // own handler comes from code that read it from the kernel to put it back.
  if (action == nullptr || action->sa_sigaction == OnSharedSignal ||
      BorrowsParentMemory()) {
    result = KernelSigaction(number, action, old);
  } else {
    const Disposition wanted = DispositionOf(*action);
    before = program.exchange(wanted);
    result = InstallOurs(number, *action, wanted, old);
  }
  if (result == 0 && old != nullptr) ShowAsProgramSetIt(before, *old);
  return result;
}

InheritableDisposition::InheritableDisposition() {
  const int number = shared_signal;
  struct sigaction action = {};
  if (number == 0 || program.load().function() != SIG_IGN ||
      KernelSigaction(number, nullptr, &action) != 0 ||
      action.sa_sigaction != OnSharedSignal) {
    return;
  }
  action.sa_handler = SIG_IGN;
  ignoring_ = KernelSigaction(number, &action, nullptr) == 0;
}

InheritableDisposition::~InheritableDisposition() {
  struct sigaction action = {};
  if (ignoring_ && KernelSigaction(shared_signal, nullptr, &action) == 0 &&
      action.sa_handler == SIG_IGN) {
    InstallOurs(shared_signal, action, program, nullptr);
  }
}

}  // namespace heldmem
