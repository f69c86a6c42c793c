// Looks into the objects that the dynamic loader has mapped, without its help.
// dlsym takes the loader's lock, allocates and changes what dlerror says.

#ifndef HELDMEM_PLATFORM_LOADER_LOADED_OBJECT_H_
#define HELDMEM_PLATFORM_LOADER_LOADED_OBJECT_H_

#include <elf.h>
#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "platform/libc.h"

namespace heldmem {

// A view of one loaded object's dynamic section. The caller must know that the
// object cannot be unloaded meanwhile.
class LoadedObject {
 public:
  LoadedObject(uintptr_t bias, const Elf64_Dyn* dynamic);
  explicit LoadedObject(const link_map& map)
      : LoadedObject(map.l_addr, map.l_ld) {}

  // The default version of a symbol that this object defines, or null.
  const Elf64_Sym* FindSymbol(std::string_view name) const;

  // What a reference to that symbol would be bound to, or null.
  void* FindAddress(std::string_view name) const;

  // Whether it names `library` as a direct dependency.
  bool Needs(std::string_view library) const {
    return HasEntry(DT_NEEDED, library);
  }

  // Whether its dynamic section has `tag`, with that `text` if one is given.
  bool HasEntry(int64_t tag, std::string_view text = {}) const;

  std::span<const Elf64_Sym> symbols() const;
  std::string_view strings() const { return strings_; }
  std::span<const Elf64_Rela> data_relocations() const { return data_; }
  std::span<const Elf64_Rela> call_relocations() const { return calls_; }

  // The name of the symbol that `relocation` refers to.
  std::string_view NameOf(const Elf64_Rela& relocation) const {
    return NameAt(ELF64_R_SYM(relocation.r_info));
  }

 private:
  std::string_view NameAt(uint32_t index) const {
    return strings_.data() + symbols_[index].st_name;
  }
  bool Defines(uint32_t index, std::string_view name) const;
  uint32_t FindInGnuHash(std::string_view name) const;
  uint32_t FindInSysvHash(std::string_view name) const;

  uintptr_t bias_;
  const Elf64_Dyn* dynamic_;
  const Elf64_Sym* symbols_ = nullptr;
  const uint16_t* versions_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* sysv_hash_ = nullptr;
  std::string_view strings_;
  std::span<const Elf64_Rela> data_;
  std::span<const Elf64_Rela> calls_;
};

// The object that holds this code.
const link_map* OwnObject();

// MainObject(), unless `object` came through dlmopen.
const link_map* FirstInNamespace(const link_map* object);

struct Definition {
  const link_map* object = nullptr;
  void* address = nullptr;
};

// The first definition of `name` in `first` or after it, and before `end`. Safe
// only while no other thread can unload a library.
Definition FindDefinition(std::string_view name, const link_map* first,
                          const link_map* end = nullptr);

// The first object whose definitions ours hide.
const link_map* FirstHidden();

// The definition that ours hides, as dlsym(RTLD_NEXT) would find it.
Definition FindNextDefinition(std::string_view name);

// How many at the head of the loader's list came with the program.
uint32_t CountInitialObjects();

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_LOADED_OBJECT_H_
