// musl, from 1.2.1. It is its own loader, and never unloads a library.

#include "platform/libc.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <span>

#include "platform/page.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] r_debug* _dl_debug_addr;
// NOLINTEND(bugprone-reserved-identifier)
#pragma weak pthread_atfork

namespace heldmem {
namespace {

// The part of the caller's control block that every version has.
std::span<const uintptr_t> OwnControlBlock() {
  return {reinterpret_cast<const uintptr_t*>(pthread_self()), 24};
}

// It names the executable, and leaves the vDSO without a name.
std::string_view PathOf(const link_map& object) {
  if (object.l_prev == nullptr) return "";
  return *object.l_name != '\0' ? object.l_name : "linux-vdso.so.1";
}

// The count of the arguments lies there, below them and the environment.
uintptr_t FindMainStackTop() {
  constexpr uintptr_t kMostBytes = 16 << 20;
  const uintptr_t strings = getauxval(AT_RANDOM);
  const auto* word = reinterpret_cast<const uintptr_t*>(environ);
  if (strings - reinterpret_cast<uintptr_t>(word) > kMostBytes) {
    return strings & ~uintptr_t{7};
  }
  word -= 2;
  while (*word > kMostBytes) --word;
  return reinterpret_cast<uintptr_t>(word);
}

uintptr_t MainStackTop() {
  static constinit uintptr_t top = 0;
  return top != 0 ? top : top = FindMainStackTop();
}

// The block has it, and then the stack's size. 0 on the main thread, or on any
// stack but the thread's own.
uintptr_t TopOfOwnStack(uintptr_t sp) {
  const std::span<const uintptr_t> words = OwnControlBlock();
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] - sp < words[i + 1] && words[i + 1] <= UINT32_MAX) {
      return words[i];
    }
  }
  return 0;
}

uintptr_t ThreadStackTop() {
  const uintptr_t top = TopOfOwnStack(cpu::StackPointer());
  return top != 0 ? top & ~uintptr_t{7} : pthread_self();
}

// Those functions never return, so their code does not show their frames.
bool StartsStack(uintptr_t pc, uintptr_t sp) {
  constexpr uintptr_t kMostBytes = 128;
  // Its data follows its code.
  const AddressRange musl = {_dl_debug_addr->r_ldbase,
                             reinterpret_cast<uintptr_t>(_dl_debug_addr)};
  return musl.Contains(pc) && (MainStackTop() - sp <= kMostBytes ||
                               TopOfOwnStack(sp) - sp <= kMostBytes);
}

// The block points to itself, and has the stack protector's word: the kernel's
// first random one, but for a byte.
std::array<ControlMark, 2> ControlMarks() {
  std::array<ControlMark, 2> marks = {{{0, 0, true}, {0, 0, true}}};
  const std::span<const uintptr_t> words = OwnControlBlock();
  uintptr_t random = 0;
  memcpy(&random, reinterpret_cast<void*>(getauxval(AT_RANDOM)), sizeof random);
  for (size_t i = 1; i < words.size(); ++i) {
    if (((words[i] ^ random) & ~uintptr_t{0xff00}) == 0) {
      marks[1] = {i * sizeof(uintptr_t), words[i], false};
    }
  }
  return marks;
}

uintptr_t ThreadLocalsOf(const link_map& object) {
  struct Search {
    uintptr_t bias, found;
  } search = {object.l_addr, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* argument) {
        auto& [bias, found] = *static_cast<Search*>(argument);
        if (info->dlpi_addr != bias) return 0;
        found = reinterpret_cast<uintptr_t>(info->dlpi_tls_data);
        return 1;
      },
      &search);
  return search.found;
}

constexpr Libc kMusl = {
    .symbol = "_dl_debug_addr",
    .set_credentials_signal = 34,
    .resets_timer_signal = true,
    .debug = []() -> const r_debug& { return *_dl_debug_addr; },
    .loader_bias = [] { return UINTPTR_MAX; },
    .path_of = PathOf,
    .object_in_any_namespace = [](const void*) -> const link_map* {
      return nullptr;
    },
    .folder_when_loaded = [](const link_map&,
                             AddressRange) { return std::string_view(); },
    .main_stack_top = MainStackTop,
    .thread_stack_top = ThreadStackTop,
    .starts_stack = StartsStack,
    .program_break = []() -> uintptr_t { return Syscall(SYS_brk, 0); },
    .control_marks = ControlMarks,
    .thread_locals_of = ThreadLocalsOf,
    .context_return_address = [] { return uintptr_t{0}; },
    .at_fork =
        [](void (*before)(), void (*in_parent)(), void (*in_child)()) {
          pthread_atfork(before, in_parent, in_child);
        }};

}  // namespace

extern const Libc kGlibc;

// Not by one of glibc's names, which Alpine's gcompat also defines.
const Libc& ThisLibc() { return &_dl_debug_addr != nullptr ? kMusl : kGlibc; }

}  // namespace heldmem
