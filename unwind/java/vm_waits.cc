#include "unwind/java/vm_waits.h"

#include <pthread.h>

#include <atomic>
#include <string_view>

#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {
namespace {

template <typename... Deadline>
class ConditionWait {
 public:
  static void Relink(const link_map& libjvm, std::string_view name,
                     void (*before_wait)(), bool follows) {
    // The search ends at libc, before any library that can be unloaded.
    const Definition found = FindDefinition(name, MainObject());
    if (found.object == nullptr) return;
    before_ = before_wait;
    next_ = reinterpret_cast<decltype(&Wait)>(found.address);
    const auto theirs = reinterpret_cast<uintptr_t>(found.address),
               ours = reinterpret_cast<uintptr_t>(Wait);
    const Swap swap = {name,
                       follows ? theirs : ours,
                       follows ? ours : theirs,
                       nullptr,
                       found.object,
                       false};
    SwapReferences(libjvm, {&swap, 1});
  }

 private:
  static int Wait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                  Deadline... deadline) {
    before_.load()();
    return next_.load()(condition, mutex, deadline...);
  }

  // Set before Wait can be called, though the JVM's threads are running.
  static inline std::atomic<void (*)()> before_ = nullptr;
  static inline std::atomic<decltype(&Wait)> next_ = nullptr;
};

}  // namespace

void CallBeforeVmWaits(const link_map& libjvm, void (*before_wait)(),
                       bool follows) {
  ConditionWait<>::Relink(libjvm, "pthread_cond_wait", before_wait, follows);
  ConditionWait<const timespec*>::Relink(libjvm, "pthread_cond_timedwait",
                                         before_wait, follows);
}

}  // namespace heldmem
