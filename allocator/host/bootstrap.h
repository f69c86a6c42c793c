// The call with which every hook makes sure that the library has started. It is
// defined in allocator/startup.cc, above everything that calls it.

#ifndef ALLOCATOR_HOST_BOOTSTRAP_H_
#define ALLOCATOR_HOST_BOOTSTRAP_H_

namespace heldmem {

namespace internal {
// Set before there is a second thread: making one allocates.
[[gnu::visibility("hidden")]] extern constinit bool bootstrapped;
void RunEarlyPhases();
}  // namespace internal

// Allocates nothing and waits for no lock of libc's, since the caller may be a
// malloc from anywhere, long before our constructor.
inline void Bootstrap() {
  if (!internal::bootstrapped) [[unlikely]] {
    internal::RunEarlyPhases();
  }
}

}  // namespace heldmem

#endif  // ALLOCATOR_HOST_BOOTSTRAP_H_
