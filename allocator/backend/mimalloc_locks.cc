#include "allocator/backend/mimalloc_locks.h"

#include <pthread.h>

#include <atomic>
#include <string_view>

#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {
namespace {

using MutexFunction = int(pthread_mutex_t* mutex);
MutexFunction* libc_lock = nullptr;
MutexFunction* libc_unlock = nullptr;

// An entry for each thread that holds a mutex or waits for it, as far as there
// is room. It is made before the lock and cleared after the unlock.
std::atomic<pthread_mutex_t*> in_use[64];

void ReplaceEntry(pthread_mutex_t* from, pthread_mutex_t* to) {
  for (std::atomic<pthread_mutex_t*>& entry : in_use) {
    pthread_mutex_t* expected = from;
    if (entry == from && entry.compare_exchange_strong(expected, to)) return;
  }
}

int NoteAndLock(pthread_mutex_t* mutex) {
  ReplaceEntry(nullptr, mutex);
  return libc_lock(mutex);
}

int UnlockAndForget(pthread_mutex_t* mutex) {
  const int result = libc_unlock(mutex);
  ReplaceEntry(mutex, nullptr);
  return result;
}

MutexFunction* Rebind(const link_map& user, std::string_view name,
                      MutexFunction* ours) {
  const auto definition = FindDefinition(name, MainObject());
  if (definition.object == nullptr) return nullptr;
  const Redirect redirect = {name, reinterpret_cast<void*>(ours)};
  RebindReferences(user, *definition.object, {&redirect, 1});
  return reinterpret_cast<MutexFunction*>(definition.address);
}

}  // namespace

void FollowMimallocLocks(const link_map& mimalloc) {
  libc_lock = Rebind(mimalloc, "pthread_mutex_lock", NoteAndLock);
  libc_unlock = Rebind(mimalloc, "pthread_mutex_unlock", UnlockAndForget);
}

void OpenMimallocLocks() {
  for (std::atomic<pthread_mutex_t*>& entry : in_use) {
    if (pthread_mutex_t* mutex = entry.exchange(nullptr)) {
      *mutex = PTHREAD_MUTEX_INITIALIZER;
    }
  }
}

}  // namespace heldmem
