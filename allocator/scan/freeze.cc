#include "allocator/scan/freeze.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "allocator/backend/allocator_code.h"
#include "allocator/backend/backend.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/entries.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/hash_index.h"
#include "base/side_stack.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "schema/request.h"

namespace heldmem {
namespace {

constexpr uint64_t kStandStill = 0xff;  // In the place of a request's Command.
constexpr int kSeatBits = 24;
constexpr uint64_t kLongestStandMillis = 60'000;
constexpr std::string_view kNoMemoryToFreeze = "there is no memory for it";

enum class Answer : uint32_t { kAsked, kAnswering, kDeclined, kStill, kAbsent };

struct Seat {
  // An attempt's number times 8, plus an Answer. The thread that changes kAsked
  // to kAnswering owns the rest, and publishes it with kStill.
  uint32_t stage;
  uint32_t refusals;
  StillThread thread;
};

// Never unmapped, since a signal may come long after its attempt.
constinit StableVector<Seat> seats;

// The attempt that holds the threads, with the fork epoch above it; or 0.
std::atomic<uint32_t> holding = 0;
std::atomic<uint32_t> answers = 0;  // The writer sleeps on it.
uint16_t attempts = 0;              // The writer's own.

// Changing the first from 0 confers `volunteer`, and the second publishes it.
// Each is then a fork epoch.
std::atomic<uint16_t> volunteer_claimed = 0, volunteer_ready = 0;
constinit StillThread volunteer = {};

std::atomic<bool> freezing_is_forbidden = false;  // It orders nothing.

uint32_t StageOf(uint32_t attempt, Answer answer) {
  return attempt << 3 | static_cast<uint32_t>(answer);
}

StillThread DescribeThisThread(uintptr_t stack_in_use,
                               const stack_t& signal_stack) {
  StillThread thread = {ThreadId(),
                        ThreadId() == ProcessId(),
                        {},
                        ThreadPointer(),
                        stack_in_use,
                        reinterpret_cast<uintptr_t>(signal_stack.ss_sp),
                        {}};
  // That stack may itself lie on the thread's own.
  if (stack_in_use - thread.signal_stack < signal_stack.ss_size) {
    thread.stack_in_use = 0;
  }
  Syscall(SYS_prctl, PR_GET_NAME, thread.name);
  return thread;
}

bool MayStopAt(uintptr_t pc, const Seat& seat) {
  // It never leaves jemalloc, and touches only what is free.
  if (std::string_view(seat.thread.name) == "jemalloc_bg_thd") return true;
  bool may_stop = false;
  CallOnSpareStack([&] {
    may_stop = !MayBeInsideAllocator();
    // Code that cannot be unwound never gives a better answer.
    constexpr uint32_t kEnoughRefusals = 8;
    if (!may_stop && seat.refusals >= kEnoughRefusals) {
      may_stop = FindObject(pc) == nullptr;
    }
  });
  return may_stop;
}

// Whether it has ended, or runs no code of the program's.
bool NeedsNoStopping(int id) {
  char buffer[64];
  const File file = File::Open(
      Text<64>("/proc/self/task/", Decimal{static_cast<uint64_t>(id)}, "/stat")
          .c_str());
  const std::string_view status = file.ReadAt(0, buffer);
  const size_t name_end = status.rfind(") ");
  if (name_end == std::string_view::npos) {
    return Syscall(SYS_tgkill, ProcessId(), id, 0) == -ESRCH;
  }
  return IsOwnThread(id) ||
         (name_end + 2 < status.size() &&
          (status[name_end + 2] == 'Z' || status[name_end + 2] == 'X'));
}

// One try at stopping them all.
class Roundup {
 public:
  explicit Roundup(uint32_t attempt) : attempt_(attempt) {}
  ~Roundup() { index_.Clear(); }

  // Asks those that are new. Returns how many, or nothing if they cannot be
  // listed.
  std::optional<uint32_t> AskNewThreads() {
    const uint32_t before = count_;
    const int self = ThreadId();
    bool is_ours = false, has_room = true;
    ForEachEntry(File::Open("/proc/self/task", O_RDONLY | O_DIRECTORY),
                 [&](const dirent64& entry) {
                   const auto id =
                       static_cast<int>(LeadingNumber(entry.d_name));
                   is_ours |= id == self;
                   if (id != 0 && !IsOwnThread(id) &&
                       !index_.Find(SpreadBits(id), [&](uint32_t i) {
                         return seats[i].thread.id == id;
                       })) {
                     has_room &= Enrol(id);
                   }
                 });
    // Another PID namespace's /proc has other numbers.
    return is_ours && has_room ? std::optional(count_ - before) : std::nullopt;
  }

  // Asks again those that declined. Returns whether all are still.
  bool Poll(bool looks_for_absent) {
    bool all = true;
    for (uint32_t i = 0; i < count_; ++i) {
      const Answer answer = AnswerOf(i);
      if (answer == Answer::kDeclined) Ask(i);
      if (answer == Answer::kAsked && looks_for_absent &&
          NeedsNoStopping(seats[i].thread.id)) {
        Set(i, Answer::kAbsent);
      }
      all &= answer == Answer::kStill || answer == Answer::kAbsent;
    }
    return all;
  }

  bool CopyTo(StableVector<StillThread>& threads) const {
    for (uint32_t i = 0; i < count_; ++i) {
      if (AnswerOf(i) == Answer::kStill && !threads.Append(seats[i].thread)) {
        return false;
      }
    }
    return true;
  }

  // So that none is still writing to its seat when that is used again.
  void Dismiss() const {
    for (uint32_t i = 0; i < count_; ++i) {
      uint32_t asked = StageOf(attempt_, Answer::kAsked);
      std::atomic_ref(seats[i].stage).compare_exchange_strong(asked, 0);
      for (int naps = 0; naps < 5000 && AnswerOf(i) == Answer::kAnswering;
           ++naps) {
        FutexWait(&answers, answers, 1);
      }
    }
  }

 private:
  static Answer AnswerOf(uint32_t i) {
    return static_cast<Answer>(std::atomic_ref(seats[i].stage).load() % 8);
  }
  void Set(uint32_t i, Answer answer) const {
    std::atomic_ref(seats[i].stage).store(StageOf(attempt_, answer));
  }

  bool Enrol(int id) {
    const uint32_t i = count_;
    if ((i == seats.size() && !seats.Append({})) ||
        !index_.Add(SpreadBits(id), i)) {
      return false;
    }
    ++count_;
    seats[i].refusals = 0;
    if (volunteer_ready == ForkEpoch() && volunteer.id == id) {
      seats[i].thread = volunteer;
      Set(i, Answer::kStill);
    } else {
      seats[i].thread.id = id;
      Ask(i);
    }
    return true;
  }

  void Ask(uint32_t i) const {
    const int id = seats[i].thread.id;
    Set(i, Answer::kAsked);
    siginfo_t info = {};
    info.si_code = SI_QUEUE;
    info.si_value.sival_ptr =
        reinterpret_cast<void*>(kStandStill << request::kTokenBits |
                                uint64_t{attempt_} << kSeatBits | i);
    const int64_t result = Syscall(SYS_rt_tgsigqueueinfo, ProcessId(), id,
                                   request::kRequestSignal, &info);
    if (result != 0) {
      Set(i, result == -ESRCH ? Answer::kAbsent : Answer::kDeclined);
    }
  }

  const uint32_t attempt_;
  uint32_t count_ = 0;
  HashIndex index_;
};

}  // namespace

std::string_view Freeze::Attempt(uint64_t patience_millis) {
  const uint32_t attempt = uint32_t{ForkEpoch()} << 16 | ++attempts;
  start_nanos_ = MonotonicNanos();
  holding = attempt;
  Roundup roundup(attempt);
  std::string_view problem;
  uint64_t deadline = MonotonicMillis() + patience_millis;
  // A thread that was still running may have started another.
  while (problem.empty()) {
    const std::optional<uint32_t> asked = roundup.AskNewThreads();
    if (!asked) problem = "its threads cannot be listed in /proc";
    if (asked.value_or(0) == 0) break;
    deadline += *asked / 8;
    for (bool is_quiet = false; problem.empty();) {
      const uint32_t seen = answers;
      if (roundup.Poll(is_quiet)) break;
      is_quiet = FutexWait(&answers, seen, 1) == -ETIMEDOUT;
      if (MonotonicMillis() > deadline || IsStandingAside()) {
        problem =
            "a thread stayed inside the allocator, or blocks every signal";
      }
    }
  }
  if (problem.empty() && !roundup.CopyTo(threads_)) problem = kNoMemoryToFreeze;
  if (problem.empty()) return {};
  End();
  roundup.Dismiss();
  threads_.Clear();
  return problem;
}

std::string_view Freeze::Begin() {
  constexpr uint64_t kFirstMillis = 25, kLastMillis = 400;
  for (uint64_t patience = kFirstMillis;; patience *= 2) {
    const std::string_view problem = Attempt(patience);
    if (problem.empty() || patience >= kLastMillis || !Rest(patience)) {
      return problem;
    }
  }
}

void Freeze::End() {
  if (start_nanos_ == 0) return;
  holding = 0;
  FutexWake(&holding);
  pause_nanos_ =
      std::max(pause_nanos_, MonotonicNanos() - std::exchange(start_nanos_, 0));
}

bool StandStillIfAsked(uint64_t value, const ucontext_t& context) {
  if (value >> request::kTokenBits != kStandStill) return false;
  const auto attempt = static_cast<uint32_t>(value >> kSeatBits);
  const uint32_t index = value % (1 << kSeatBits);
  if (holding != attempt || index >= seats.size()) return true;
  Seat& seat = seats[index];
  const std::atomic_ref stage(seat.stage);
  uint32_t asked = StageOf(attempt, Answer::kAsked);
  if (!stage.compare_exchange_strong(asked,
                                     StageOf(attempt, Answer::kAnswering))) {
    return true;
  }

  const cpu::InterruptedThread interrupted(context);
  seat.thread = DescribeThisThread(interrupted.stack_in_use, context.uc_stack);
  for (size_t i = 0; i < std::size(interrupted.registers); ++i) {
    const auto start =
        reinterpret_cast<uintptr_t>(interrupted.registers[i].data());
    seat.thread.registers[i] = {start, start + interrupted.registers[i].size()};
  }
  const bool stops = MayStopAt(interrupted.pc, seat);
  seat.refusals += stops ? 0 : 1;
  stage = StageOf(attempt, stops ? Answer::kStill : Answer::kDeclined);
  ++answers;
  // One that declines must run on before it is asked again.
  if (!stops) return true;
  FutexWake(&answers);
  const uint64_t deadline = MonotonicMillis() + kLongestStandMillis;
  while (holding == attempt && MonotonicMillis() < deadline) {
    FutexWait(&holding, attempt, 1000);
  }
  return true;
}

Volunteer::Volunteer(uintptr_t stack_in_use) {
  if (IsFreezingForbidden() || MayBeInsideAllocator() ||
      volunteer_claimed.exchange(ForkEpoch()) == ForkEpoch()) {
    return;
  }
  stack_t signal_stack = {};
  Syscall(SYS_sigaltstack, nullptr, &signal_stack);
  volunteer = DescribeThisThread(stack_in_use, signal_stack);
  volunteer_ready = ForkEpoch();
  is_listed_ = true;
}

Volunteer::~Volunteer() {
  if (!is_listed_) return;
  volunteer_ready = 0;
  volunteer_claimed = 0;
}

void ForbidFreezing() { freezing_is_forbidden = true; }
bool IsFreezingForbidden() { return freezing_is_forbidden; }

}  // namespace heldmem
