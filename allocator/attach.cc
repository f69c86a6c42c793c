// The entry points of the library that is loaded into a running process; see
// schema/attach.h. It is never unloaded, so a call of a hook that is still
// under way, or a pointer to one, stays good after detaching.

#include "schema/attach.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <string_view>
#include <utility>

#include "allocator/hooks/hooks.h"
#include "allocator/host/host.h"
#include "allocator/host/placement.h"
#include "allocator/host/sandbox.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/startup.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/older_waits.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "platform/loader/launch.h"
#include "platform/syscall.h"
#include "unwind/java/jvm.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {
namespace {

using attach::Answer;

// The process that has a thread in Obey, or 0. Setting it confers all below.
std::atomic<int> obeying = 0;
void (*locked_work)() = nullptr;
Answer locked_answer = Answer::kDone;
char order_text[attach::kLongestOrder + 1];
const char* variables[16];

// It keeps libraries from being loaded and unloaded meanwhile. dlsym holds it
// as it resolves an IFUNC, and nothing else that libc offers calls back under
// it.
void WithLoaderLock(void (*work)()) {
  locked_work = work;
  if (dlsym(const_cast<link_map*>(OwnObject()), "heldmem_under_loader_lock") ==
      nullptr) {
    locked_answer = Answer::kBadOrder;
  }
}

// A field of /proc/self/stat, numbered as in its manual.
uint64_t OwnStatField(int number) {
  char buffer[2048];
  std::string_view text = File::Open("/proc/self/stat").ReadAt(0, buffer);
  text.remove_prefix(std::min(text.rfind(')'), text.size()));
  for (int i = 2; i < number; ++i) TakeField(text, " ");
  return LeadingNumber(text);
}

bool TakeSettings(std::string_view lines) {
  if (lines.size() >= sizeof order_text) return false;
  *std::ranges::replace_copy(lines, order_text, '\n', '\0').out = '\0';
  const char** next = variables;
  for (const char* line = order_text; line < order_text + lines.size();
       line += std::string_view(line).size() + 1) {
    if (next + 1 == std::end(variables)) return false;
    *next++ = line;
  }
  *next = nullptr;
  return true;
}

Answer WhyNotProfiling() {
  if (ThisLaunch().secure) return Answer::kSetuid;
  return ThisPlacement().obstacle == Obstacle::kSanitizer
             ? Answer::kSanitizer
             : Answer::kAlreadyAttached;
}

// No block is sampled until every free is seen.
Answer Attach(std::string_view settings, void* java_vm,
              std::string_view own_wait) {
  if (ThisHost().profiling) return Answer::kAlreadyAttached;
  if (!TakeSettings(settings)) return Answer::kBadOrder;
  constexpr int kStartTicks = 22, kStartOfBreak = 47;
  constexpr uint64_t kNanosPerTick = 10'000'000;
  RememberAttaching(OwnStatField(kStartOfBreak));
  SuspendSampler(true);
  RestartProcessClock();
  WithLoaderLock([] {
    locked_answer = Answer::kOwnMalloc;
    if (FindNextDefinition("malloc").object == MainObject()) return;
    RunEarlyPhasesWith(variables);
    locked_answer = ThisHost().profiling ? Answer::kDone : WhyNotProfiling();
    if (locked_answer != Answer::kDone) return;
    code_map.ForgetOpenedObjects();
    heap_profile.ForgetAll();
    NoticeClose(/*is_done=*/false);
    NoticeClose(/*is_done=*/true);
    Divert(/*to_us=*/true);
  });
  if (locked_answer != Answer::kDone) return locked_answer;
  if (java_vm != nullptr) {
    JoinRunningJvm(java_vm, OwnStatField(kStartTicks) * kNanosPerTick);
  }
  FollowJvmWaits(true);
  // Its signal would keep waking the waits that began before.
  ForbidAlarm();
  ListOlderWaits(own_wait);
  RunLatePhases();
  WatchLimitFromNow();
  SuspendSampler(false);
  return Answer::kDone;
}

Answer Detach() {
  if (!ThisHost().profiling) return Answer::kNotAttached;
  UnmarkAsTakingRequests();
  SuspendSampler(true);
  StopProfiling();
  ReleaseRequestSignal();
  StopOwnThreads();
  FollowJvmWaits(false);
  WithLoaderLock([] { Divert(/*to_us=*/false); });
  return Answer::kDone;
}

int Obey(std::string_view order, void* java_vm, std::string_view own_wait) {
  // A child may have been forked in the middle of it.
  if (obeying.exchange(ProcessId()) == ProcessId()) {
    return static_cast<int>(Answer::kAlreadyAttached);
  }
  const std::string_view verb = TakeField(order, "\n");
  const Answer answer = verb == attach::kAttach
                            ? Attach(order, java_vm, own_wait)
                        : verb == attach::kDetach ? Detach()
                                                  : Answer::kBadOrder;
  obeying = 0;
  return static_cast<int>(answer);
}

}  // namespace

extern "C" {

[[gnu::used]] int heldmem_obey(const char* order) {
  return Obey(order, nullptr, order + std::string_view(order).size() + 1);
}

HELDMEM_EXPORT int Agent_OnAttach(void* java_vm, const char* options,
                                  void* /*reserved*/) {
  return Obey(options == nullptr ? "" : options, java_vm, "");
}

[[gnu::used]] static auto heldmem_do_locked_work() {
  if (locked_work != nullptr) std::exchange(locked_work, nullptr)();
  return +[] {};
}
HELDMEM_EXPORT [[gnu::ifunc("heldmem_do_locked_work")]] void
heldmem_under_loader_lock();

}  // extern "C"
}  // namespace heldmem
