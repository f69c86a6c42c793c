#include "platform/loader/relink.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "platform/cpu.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// Makes pages of a loaded object writable while it lives, if the system allows.
class WriteAccess {
 public:
  WriteAccess(const link_map& object, const void* first, const void* last)
      : start_(PageStart(reinterpret_cast<uintptr_t>(first))),
        size_(RoundUpToPage(reinterpret_cast<uintptr_t>(last) + 1) - start_) {
    const std::optional<ElfLayout> layout = ReadLoadedLayout(object);
    if (!layout) return;
    const uint64_t address = reinterpret_cast<uintptr_t>(first) - object.l_addr;
    const uint32_t flags = layout->FlagsAt(address);
    const AddressRange sealed = {PageStart(layout->relro.start),
                                 PageStart(layout->relro.end)};
    if ((flags & PF_W) != 0 && !sealed.Contains(address)) {
      granted_ = true;
      return;
    }
    const int protection = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    granted_ =
        Syscall(SYS_mprotect, start_, size_, protection | PROT_WRITE) == 0;
    if (granted_) restore_ = protection;
  }
  ~WriteAccess() {
    if (restore_) Syscall(SYS_mprotect, start_, size_, *restore_);
  }
  WriteAccess(const WriteAccess&) = delete;
  WriteAccess& operator=(const WriteAccess&) = delete;

  explicit operator bool() const { return granted_; }

 private:
  uintptr_t start_;
  size_t size_;
  bool granted_ = false;
  std::optional<int> restore_;
};

// Calls `visit` with each word of `user` that the loader fills with
// the address of a symbol.
template <typename Visit>
void ForEachReference(const link_map& user, Visit visit) {
  const LoadedObject object(user);
  for (const auto relocations :
       {object.data_relocations(), object.call_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      if (!cpu::StoresAddress(ELF64_R_TYPE(relocation.r_info))) continue;
      visit(object, relocation,
            *reinterpret_cast<void**>(user.l_addr + relocation.r_offset));
    }
  }
}

// The program may have protected its own data. This adds 0 to the word.
bool IsWritable(uintptr_t word) {
  const uint32_t unused = 0;
  return Syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) >= 0;
}

class Swapper {
 public:
  Swapper(const link_map& user, const ElfLayout& layout,
          std::span<const Swap> swaps)
      : user_(user), layout_(layout), swaps_(swaps) {}

  void SwapRelocated() {
    ForEachReference(user_, [&](const LoadedObject& object,
                                const Elf64_Rela& relocation, void*& slot) {
      Offer(reinterpret_cast<uintptr_t>(&slot), [&](const Swap& swap) {
        return swap.spared != &user_ && swap.name == object.NameOf(relocation);
      });
    });
  }

  // The loader keeps its own copies among what it seals.
  void SwapCopies() {
    constexpr uint64_t kMostBytes = 256 << 10;
    if (&user_ == OwnObject()) return;
    for (auto [range, flags] : layout_.segments) {
      if (user_.l_addr != ThisLibc().loader_bias()) {
        range.start = std::max(range.start, layout_.relro.end);
      }
      if ((flags & PF_W) == 0) continue;
      const uintptr_t start = (user_.l_addr + range.start + 7) & ~uintptr_t{7};
      const uintptr_t end =
          user_.l_addr + std::min(range.end, range.start + kMostBytes);
      for (uintptr_t at = start; at + sizeof at <= end; at += sizeof at) {
        if ((at == start || at == PageStart(at)) && !IsReadable(at)) break;
        Offer(at, [&](const Swap& swap) {
          return swap.covers_copies && swap.definer != &user_;
        });
      }
    }
  }

 private:
  template <typename Applies>
  void Offer(uintptr_t at, Applies applies) {
    if (at % sizeof at != 0) return;
    const std::atomic_ref word(*reinterpret_cast<uintptr_t*>(at));
    uintptr_t value = word.load(std::memory_order_relaxed);
    if (value < swaps_.front().from || value > swaps_.back().from) return;
    for (const Swap& swap :
         std::ranges::equal_range(swaps_, value, {}, &Swap::from)) {
      if (!applies(swap)) continue;
      if (MakeWritable(at)) word.compare_exchange_strong(value, swap.to);
      return;
    }
  }

  bool MakeWritable(uintptr_t at) {
    if (IsWritable(at)) return true;
    const AddressRange sealed = {PageStart(user_.l_addr + layout_.relro.start),
                                 PageStart(user_.l_addr + layout_.relro.end)};
    if (access_ || !sealed.Contains(at)) return false;
    return static_cast<bool>(access_.emplace(
        user_, reinterpret_cast<void*>(user_.l_addr + layout_.relro.start),
        reinterpret_cast<void*>(sealed.end - 1)));
  }

  const link_map& user_;
  const ElfLayout& layout_;
  std::span<const Swap> swaps_;
  std::optional<WriteAccess> access_;
};

}  // namespace

void BindToItself(const link_map& owner, std::span<const Redirect> redirects) {
  ForEachReference(owner, [&](const LoadedObject& object,
                              const Elf64_Rela& relocation, void*& slot) {
    const std::string_view name = object.NameOf(relocation);
    if (std::ranges::find(redirects, name, &Redirect::name) ==
        redirects.end()) {
      return;
    }
    const Definition first = FindDefinition(name, MainObject());
    if (first.object == &owner) Rebind(owner, slot, first.address);
  });
}

void SwapReferences(const link_map& user, std::span<const Swap> swaps) {
  const std::optional<ElfLayout> layout = ReadLoadedLayout(user);
  if (!layout || swaps.empty()) return;
  Swapper swapper(user, *layout, swaps);
  swapper.SwapRelocated();
  if (std::ranges::any_of(swaps, &Swap::covers_copies)) swapper.SwapCopies();
}

void Rebind(const link_map& user, void*& slot, void* address) {
  if (slot == address) return;
  const void* word = static_cast<void*>(&slot);
  if (const WriteAccess access(user, word, word); access) slot = address;
}

void OverwriteCode(const link_map& object, char* at,
                   std::span<const char> code) {
  if (const WriteAccess access(object, at, at + code.size() - 1); access) {
    std::ranges::copy(code, at);
    __builtin___clear_cache(at, at + code.size());
  }
}

void RebindReferences(const link_map& user, const link_map& owner,
                      std::span<const Redirect> redirects) {
  const std::optional<ElfLayout> layout = ReadLoadedLayout(owner);
  ForEachReference(user, [&](const LoadedObject& object,
                             const Elf64_Rela& relocation, void*& slot) {
    // This spares nearly every reference the search among the names.
    if (slot == nullptr ||
        (layout && !layout->code.Contains(reinterpret_cast<uintptr_t>(slot) -
                                          owner.l_addr))) {
      return;
    }
    const auto redirect = std::ranges::find(
        redirects, object.NameOf(relocation), &Redirect::name);
    if (redirect != redirects.end() && redirect->target != nullptr &&
        slot == LoadedObject(owner).FindAddress(redirect->name)) {
      Rebind(user, slot, redirect->target);
    }
  });
}

void RedirectExports(const link_map& owner,
                     std::span<const Redirect> redirects) {
  const LoadedObject object(owner);
  const std::span<const Elf64_Sym> symbols = object.symbols();
  if (symbols.empty()) return;
  const WriteAccess access(owner, symbols.data(), &symbols.back().st_size);
  if (!access) return;
  for (const Redirect& redirect : redirects) {
    if (auto* symbol =
            const_cast<Elf64_Sym*>(object.FindSymbol(redirect.name))) {
      symbol->st_value =
          redirect.target == nullptr
              ? 0
              : reinterpret_cast<uintptr_t>(redirect.target) - owner.l_addr;
    }
  }
}

void Interpose(const link_map& owner, std::span<const Redirect> redirects) {
  for (const link_map* user = MainObject(); user != nullptr;
       user = user->l_next) {
    if (user != &owner) RebindReferences(*user, owner, redirects);
  }
  BindToItself(owner, redirects);
  RedirectExports(owner, redirects);
}

}  // namespace heldmem
