#include "platform/libc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <ucontext.h>

#include "platform/page.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
extern void* __libc_stack_end;
extern void* __curbrk;
extern void* __dso_handle;
int __register_atfork(void (*)(), void (*)(), void (*)(), void* library);
}
// NOLINTEND(bugprone-reserved-identifier)
#pragma weak __libc_stack_end
#pragma weak __curbrk
#pragma weak __register_atfork
#pragma weak _r_debug
#pragma weak dladdr1
#pragma weak gnu_get_libc_version
#pragma weak makecontext

namespace heldmem {
namespace {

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

uintptr_t MainStackTop() {
  return reinterpret_cast<uintptr_t>(__libc_stack_end);
}

// The loader's entry point, under which constructors run, does not say in DWARF
// that it has no caller. Older loaders drop their own arguments when they are
// run as the program.
bool StartsStack(uintptr_t /*pc*/, uintptr_t sp) {
  return sp + 16 >= MainStackTop() && sp < MainStackTop() + 256;
}

std::array<ControlMark, 2> ControlMarks() {
  const uintptr_t self = pthread_self();
  if (self == ThreadPointer()) return {{{0, 0, true}, {16, 0, true}}};
  // Without that header, there are the pointer that follows the first values of
  // its keys, and the distance from a robust mutex's link to its lock.
  constexpr uintptr_t kFirstValuesBytes = 512;
  std::array<ControlMark, 2> marks = {
      {{0, 0, true}, {0, -uintptr_t{32}, false}}};
  for (size_t at = ThreadPointer() - self; at > 0;) {
    at -= sizeof(uintptr_t);
    const uintptr_t word = *reinterpret_cast<const uintptr_t*>(self + at);
    if (word == self + at - kFirstValuesBytes) {
      marks[0] = {at, word - self, true};
    }
    if (word == marks[1].value) marks[1].offset = at;
  }
  // Where the kernel has no robust mutexes, it may never be set.
  if (marks[1].offset == 0) marks[1] = marks[0];
  return marks;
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
  return cpu::FirstReturnAddress(context);
}

}  // namespace

extern constexpr Libc kGlibc = {
    .symbol = "gnu_get_libc_version",
    .set_credentials_signal = 33,
    .resets_timer_signal = false,
    .debug = []() -> const r_debug& { return _r_debug; },
    .loader_bias = [] { return _r_debug.r_ldbase; },
    .path_of = [](const link_map& object) -> std::string_view {
      return object.l_name;
    },
    .object_in_any_namespace = ObjectInAnyNamespace,
    .folder_when_loaded = FolderWhenLoaded,
    .main_stack_top = MainStackTop,
    .thread_stack_top = ThreadPointer,
    .starts_stack = StartsStack,
    .program_break = [] { return reinterpret_cast<uintptr_t>(__curbrk); },
    .control_marks = ControlMarks,
    .thread_locals_of = ThreadLocalsOf,
    .context_return_address = ContextReturnAddress,
    .at_fork =
        [](void (*before)(), void (*in_parent)(), void (*in_child)()) {
          __register_atfork(before, in_parent, in_child, __dso_handle);
        }};

std::string_view GlibcVersion() {
  return &ThisLibc() == &kGlibc ? gnu_get_libc_version() : "";
}

}  // namespace heldmem
