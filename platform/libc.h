// What heldmem needs of a libc's insides. Each libc's folder defines a Libc,
// and one library serves them all: it refers weakly to whatever only one has.
// None of these locks, allocates or needs a thread that libc knows, unless it
// says so.

#ifndef PLATFORM_LIBC_H_
#define PLATFORM_LIBC_H_

#include <link.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "platform/address_range.h"

namespace heldmem {

// A word that every thread's control block has, `offset` bytes from its start.
struct ControlMark {
  size_t offset;
  uintptr_t value;
  bool is_relative;  // To the block's address.
};

struct Libc {
  // Only it defines this.
  std::string_view symbol;
  // The signal with which it has each of its threads change user or group.
  int set_credentials_signal;
  // Whether its first timer with a thread resets the action of signal 32.
  bool resets_timer_signal;

  const r_debug& (*debug)();
  // The load bias of the dynamic loader, if that is not libc itself; or -1.
  uintptr_t (*loader_bias)();
  // Empty for the executable.
  std::string_view (*path_of)(const link_map& object);
  // The object that holds `address`, or null. Takes the loader's lock.
  const link_map* (*object_in_any_namespace)(const void* address);
  // The absolute folder of the object that is `mapped` there, as the loader
  // noted it when it opened the file; or empty.
  std::string_view (*folder_when_loaded)(const link_map& object,
                                         AddressRange mapped);

  // Where the main thread's stack began. The first call must come before main.
  uintptr_t (*main_stack_top)();
  // Likewise for another thread, which is the caller.
  uintptr_t (*thread_stack_top)();
  // Whether a frame of the caller's that cannot be unwound is one of those with
  // which a thread starts.
  bool (*starts_stack)(uintptr_t pc, uintptr_t sp);
  // The end of the main heap, as libc last left it.
  uintptr_t (*program_break)();

  // From the caller's own block. Needs a thread that libc knows.
  std::array<ControlMark, 2> (*control_marks)();
  // Where the calling thread has the thread-locals of `object`; or 0. Needs a
  // thread that libc knows, and may lock and allocate.
  uintptr_t (*thread_locals_of)(const link_map& object);
  // What a function that makecontext started returns to; or 0.
  uintptr_t (*context_return_address)();

  // As pthread_atfork.
  void (*at_fork)(void (*before)(), void (*in_parent)(), void (*in_child)());
};

const Libc& ThisLibc();

// Empty under another libc.
std::string_view GlibcVersion();

// The executable. The list that starts here is in symbol search order, and the
// objects that came with the program are never unloaded.
inline const link_map* MainObject() { return ThisLibc().debug().r_map; }

}  // namespace heldmem

#endif  // PLATFORM_LIBC_H_
