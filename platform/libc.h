// What heldmem needs of a libc's insides. The libc's folder defines these. None
// locks, allocates or needs a thread that libc knows, unless it says so.

#ifndef PLATFORM_LIBC_H_
#define PLATFORM_LIBC_H_

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "platform/address_range.h"

namespace heldmem {

// The signal with which libc has each of its threads change user or group.
extern constinit const int kSetCredentialsSignal;

std::string_view LibcVersion();

// The executable. The list that starts here is in symbol search order, and the
// objects that came with the program are never unloaded.
const link_map* MainObject();

// Only libc defines this.
extern constinit const std::string_view kLibcSymbol;

// The object that holds `address`, or null. Takes the loader's lock.
const link_map* ObjectInAnyNamespace(const void* address);

// The absolute folder of the object that is `mapped` there, as the loader noted
// it when it opened the file; or empty.
std::string_view FolderWhenLoaded(const link_map& object, AddressRange mapped);

// The load bias of the dynamic loader itself.
uintptr_t LoaderBias();

// Where the main thread's stack began.
uintptr_t MainStackTop();

// The end of the main heap, as libc last left it.
uintptr_t ProgramBreak();

// The thread pointer of the thread whose stack ends in `words`, which are a
// copy from `address`; or 0.
uintptr_t FindThreadPointer(std::span<const uintptr_t> words,
                            uintptr_t address);

// Where a thread's id is, from its pthread_t; or 0. It is 0 there once the
// thread has ended, and 0 or less once it is joined. Needs a thread that libc
// knows.
size_t FindThreadIdOffset();

// Where the calling thread has the thread-locals of `object`; or 0. Needs a
// thread that libc knows, and may allocate.
uintptr_t ThreadLocalsOf(const link_map& object);

// What a function that makecontext started returns to.
uintptr_t ContextReturnAddress();

}  // namespace heldmem

#endif  // PLATFORM_LIBC_H_
