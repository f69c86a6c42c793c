#include "platform/libc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <ucontext.h>

#include "platform/page.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __libc_stack_end;
extern "C" void* __curbrk;
// NOLINTEND(bugprone-reserved-identifier)

namespace heldmem {

constinit const int kSetCredentialsSignal = 33;

std::string_view LibcVersion() { return gnu_get_libc_version(); }

const link_map* MainObject() { return _r_debug.r_map; }

constinit const std::string_view kLibcSymbol = "gnu_get_libc_version";

const link_map* ObjectInAnyNamespace(const void* address) {
  Dl_info info;
  void* object = nullptr;
  dladdr1(address, &info, &object, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(object);
}

// dlinfo would say, but changes what dlerror says. The field's offset varies
// with the version; its neighbours do not.
std::string_view FolderWhenLoaded(const link_map& object, AddressRange mapped) {
  struct Fields {
    const char* origin;  // -1 if the loader could not tell.
    uintptr_t map_start;
    uintptr_t map_end;
  };
  constexpr size_t kFarthest = 1200;
  const auto start = reinterpret_cast<uintptr_t>(&object);
  for (uintptr_t at = start + sizeof object; at < start + kFarthest;
       at += alignof(Fields)) {
    Fields fields;
    if (!ProbeAndRead(reinterpret_cast<const Fields*>(at), &fields)) break;
    if (fields.map_start == PageStart(mapped.start) &&
        RoundUpToPage(fields.map_end) == RoundUpToPage(mapped.end)) {
      return IsReadable(reinterpret_cast<uintptr_t>(fields.origin)) &&
                     fields.origin[0] == '/'
                 ? fields.origin
                 : "";
    }
  }
  return {};
}

uintptr_t LoaderBias() { return _r_debug.r_ldbase; }

uintptr_t MainStackTop() {
  return reinterpret_cast<uintptr_t>(__libc_stack_end);
}

uintptr_t ProgramBreak() { return reinterpret_cast<uintptr_t>(__curbrk); }

// The control block points to itself twice.
uintptr_t FindThreadPointer(std::span<const uintptr_t> words,
                            uintptr_t address) {
  for (size_t i = 0; i + 2 < words.size(); i += 4) {
    const uintptr_t block = address + i * sizeof(uintptr_t);
    if (words[i] == block && words[i + 2] == block) return block;
  }
  return 0;
}

size_t FindThreadIdOffset() {
  constexpr size_t kLeastControlBlock = 1024;
  const auto* words = reinterpret_cast<const int32_t*>(pthread_self());
  const int id = ThreadId();
  for (size_t i = 0; i < kLeastControlBlock / sizeof *words; ++i) {
    if (words[i] == id) return i * sizeof *words;
  }
  return 0;
}

uintptr_t ThreadLocalsOf(const link_map& object) {
  void* start = nullptr;
  dlinfo(const_cast<link_map*>(&object), RTLD_DI_TLS_DATA,
         static_cast<void*>(&start));
  return reinterpret_cast<uintptr_t>(start);
}

uintptr_t ContextReturnAddress() {
  uintptr_t stack[32] = {};
  ucontext_t context = {};
  context.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = sizeof stack};
  makecontext(&context, [] {}, 0);
  for (const uintptr_t word : stack) {
    if (word != 0) return word;
  }
  return 0;
}

}  // namespace heldmem
