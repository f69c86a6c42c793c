#include "platform/loader/loaded_object.h"

#include <algorithm>

#include "platform/loader/launch.h"

namespace heldmem {
namespace {

// The layout of a DT_GNU_HASH section.
struct GnuHash {
  explicit GnuHash(const uint32_t* words)
      : bucket_count(words[0]),
        first_hashed(words[1]),
        buckets(words + 4 + 2 * words[2]),
        chains(buckets + bucket_count) {}

  uint32_t HashAt(uint32_t symbol) const {
    return chains[symbol - first_hashed];
  }
  bool EndsChain(uint32_t symbol) const { return (HashAt(symbol) & 1) != 0; }

  uint32_t bucket_count;
  uint32_t first_hashed;
  const uint32_t* buckets;
  const uint32_t* chains;
};

uintptr_t Distance(uintptr_t a, uintptr_t b) { return std::min(a - b, b - a); }

}  // namespace

LoadedObject::LoadedObject(uintptr_t bias, const Elf64_Dyn* dynamic)
    : bias_(bias), dynamic_(dynamic) {
  const char* strings = nullptr;
  const Elf64_Rela* data = nullptr;
  const Elf64_Rela* calls = nullptr;
  size_t strings_size = 0, data_size = 0, calls_size = 0;
  for (; dynamic != nullptr && dynamic->d_tag != DT_NULL; ++dynamic) {
    const uint64_t value = dynamic->d_un.d_val;
    // The loader adds the bias in place, unless the section is read-only. The
    // bias of a prelinked object, such as gVisor's vDSO, can wrap round.
    const auto point = [&]<typename T>(const T*& pointer) {
      const auto here = reinterpret_cast<uintptr_t>(dynamic);
      const bool biased = Distance(value, here) < Distance(value + bias, here);
      pointer = reinterpret_cast<const T*>(biased ? value : value + bias);
    };
    switch (dynamic->d_tag) {
      case DT_SYMTAB:
        point(symbols_);
        break;
      case DT_VERSYM:
        point(versions_);
        break;
      case DT_GNU_HASH:
        point(gnu_hash_);
        break;
      case DT_HASH:
        point(sysv_hash_);
        break;
      case DT_STRTAB:
        point(strings);
        break;
      case DT_RELA:
        point(data);
        break;
      case DT_JMPREL:
        point(calls);
        break;
      case DT_STRSZ:
        strings_size = value;
        break;
      case DT_RELASZ:
        data_size = value;
        break;
      case DT_PLTRELSZ:
        calls_size = value;
        break;
      default:
        break;
    }
  }
  strings_ = {strings, strings_size};
  data_ = {data, data_size / sizeof(Elf64_Rela)};
  calls_ = {calls, calls_size / sizeof(Elf64_Rela)};
}

bool LoadedObject::Defines(uint32_t index, std::string_view name) const {
  constexpr uint16_t kHiddenVersion = 0x8000;
  return symbols_[index].st_shndx != SHN_UNDEF &&
         symbols_[index].st_value != 0 &&
         (versions_ == nullptr || (versions_[index] & kHiddenVersion) == 0) &&
         NameAt(index) == name;
}

uint32_t LoadedObject::FindInGnuHash(std::string_view name) const {
  const GnuHash table(gnu_hash_);
  if (table.bucket_count == 0) return 0;
  uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  for (uint32_t i = table.buckets[hash % table.bucket_count]; i != 0; ++i) {
    if ((table.HashAt(i) | 1) == (hash | 1) && Defines(i, name)) return i;
    if (table.EndsChain(i)) break;
  }
  return 0;
}

uint32_t LoadedObject::FindInSysvHash(std::string_view name) const {
  const uint32_t bucket_count = sysv_hash_[0];
  if (bucket_count == 0) return 0;
  const uint32_t* buckets = sysv_hash_ + 2;
  const uint32_t* chains = buckets + bucket_count;
  uint32_t hash = 0;
  for (const unsigned char c : name) {
    hash = (hash << 4) + c;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  uint32_t i = buckets[hash % bucket_count];
  while (i != 0 && !Defines(i, name)) i = chains[i];
  return i;
}

const Elf64_Sym* LoadedObject::FindSymbol(std::string_view name) const {
  const uint32_t index = gnu_hash_ != nullptr    ? FindInGnuHash(name)
                         : sysv_hash_ != nullptr ? FindInSysvHash(name)
                                                 : 0;
  return index == 0 ? nullptr : &symbols_[index];
}

void* LoadedObject::FindAddress(std::string_view name) const {
  const Elf64_Sym* symbol = FindSymbol(name);
  if (symbol == nullptr) return nullptr;
  const uintptr_t address = bias_ + symbol->st_value;
  if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
    return reinterpret_cast<void* (*)()>(address)();
  }
  return reinterpret_cast<void*>(address);
}

bool LoadedObject::HasEntry(int64_t tag, std::string_view text) const {
  for (const Elf64_Dyn* entry = dynamic_;
       entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag &&
        (text.empty() || strings_.data() + entry->d_un.d_val == text)) {
      return true;
    }
  }
  return false;
}

std::span<const Elf64_Sym> LoadedObject::symbols() const {
  if (sysv_hash_ != nullptr) return {symbols_, sysv_hash_[1]};
  if (gnu_hash_ == nullptr) return {};
  const GnuHash table(gnu_hash_);
  uint32_t last = 0;
  for (uint32_t i = 0; i < table.bucket_count; ++i) {
    last = std::max(last, table.buckets[i]);
  }
  if (last == 0) return {};
  while (!table.EndsChain(last)) ++last;
  return {symbols_, last + 1};
}

const link_map* OwnObject() {
  // Set as the library starts. Later, those before it could be unloading.
  static constinit const link_map* own = nullptr;
  if (own != nullptr) return own;
  const link_map* object = MainObject();
  while (object != nullptr && object->l_ld != _DYNAMIC) object = object->l_next;
  return own = object != nullptr ? object
                                 : ThisLibc().object_in_any_namespace(_DYNAMIC);
}

const link_map* FirstHidden() {
  return ThisLaunch().is_attached ? MainObject() : OwnObject()->l_next;
}

Definition FindNextDefinition(std::string_view name) {
  return FindDefinition(name, FirstHidden(),
                        ThisLaunch().is_attached ? OwnObject() : nullptr);
}

uint32_t CountInitialObjects() {
  uint32_t count = 0;
  bool is_past_loader = false;
  for (const link_map* map = MainObject(); map != nullptr;
       map = map->l_next, ++count) {
    // Past the loader come what the others need, and then what dlopen brought.
    bool is_initial = !ThisLaunch().is_attached || !is_past_loader;
    std::string_view name = map->l_name;
    name.remove_prefix(name.rfind('/') + 1);
    for (const link_map* user = MainObject(); !is_initial && user != map;
         user = user->l_next) {
      is_initial = LoadedObject(*user).Needs(name);
    }
    if (!is_initial) break;
    is_past_loader |= map->l_addr == ThisLibc().loader_bias();
  }
  return count;
}

const link_map* FirstInNamespace(const link_map* object) {
  while (object->l_prev != nullptr) object = object->l_prev;
  return object;
}

Definition FindDefinition(std::string_view name, const link_map* first,
                          const link_map* end) {
  for (const link_map* object = first; object != end; object = object->l_next) {
    if (void* address = LoadedObject(*object).FindAddress(name)) {
      return {object, address};
    }
  }
  return {};
}

}  // namespace heldmem
