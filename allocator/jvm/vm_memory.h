// Reads HotSpot's fields by name, from a thread that it knows nothing of.
//
// The JVM frees and unmaps as it likes meanwhile, so the kernel does the
// reading. What is missing from this JDK or cannot be read is empty, and so is
// all that is derived from it.

#ifndef HELDMEM_ALLOCATOR_JVM_VM_MEMORY_H_
#define HELDMEM_ALLOCATOR_JVM_VM_MEMORY_H_

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"
#include "platform/loader/loaded_object.h"
#include "unwind/java/vm_tables.h"

namespace heldmem {

using Word = std::optional<uint64_t>;

inline Word Plus(Word a, Word b) { return a && b ? Word(*a + *b) : Word(); }
inline Word Minus(Word a, Word b) {
  return a && b && *a >= *b ? Word(*a - *b) : Word();
}

class VmMemory {
 public:
  // What a type or a field is called in one JDK or another.
  using Names = std::initializer_list<const char*>;

  explicit VmMemory(const link_map& libjvm)
      : libjvm_(libjvm), tables_(libjvm_) {}
  VmMemory(const VmMemory&) = delete;
  VmMemory& operator=(const VmMemory&) = delete;

  // Shorter where the mapping ends.
  std::string_view Bytes(uint64_t address, std::span<char> buffer) const {
    return memory_.ReadAt(address, buffer);
  }

  template <typename T = uint64_t>
  std::optional<T> Read(Word address) const {
    char bytes[sizeof(T)];
    if (!address || Bytes(*address, bytes).size() != sizeof(T)) return {};
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }

  // Or its address, if it is static.
  Word Offset(Names types, Names fields) const {
    for (const char* type : types) {
      for (const char* field : fields) {
        if (const Word found = tables_.Find(type, field)) return found;
      }
    }
    return {};
  }

  Word Address(Word object, Names types, Names fields) const {
    return Plus(object, Offset(types, fields));
  }

  template <typename T = uint64_t>
  std::optional<T> Field(Word object, Names types, Names fields) const {
    return Read<T>(Address(object, types, fields));
  }

  template <typename T = uint64_t>
  std::optional<T> Static(Names types, Names fields) const {
    return Field<T>(0, types, fields);
  }

  Word SizeOf(Names types) const {
    for (const char* type : types) {
      if (const Word size = tables_.FindSize(type)) return size;
    }
    return {};
  }

  // The value of -XX:`name`.
  template <typename T = uint64_t>
  std::optional<T> Flag(const char* name) const {
    const Names type = {"JVMFlag", "Flag"};
    const Word first = Static(type, {"flags"}), size = SizeOf(type);
    const Word count = Static(type, {"numFlags"});
    const Word name_offset = Offset(type, {"_name"});
    if (!first || !size || !count || !name_offset) return {};
    for (uint64_t i = 0; i < *count; ++i) {
      const uint64_t flag = *first + i * *size;
      // The names are constants of the library's.
      const char* found = *reinterpret_cast<const char**>(flag + *name_offset);
      if (found != nullptr && strcmp(found, name) == 0) {
        return Read<T>(Field(flag, type, {"_addr"}));
      }
    }
    return {};
  }

  bool IsOn(const char* flag) const {
    return Flag<uint8_t>(flag).value_or(0) != 0;
  }

  // Its CollectedHeap. By the time that there is one, the flags are settled.
  Word Heap() const {
    const Word heap = Static({"Universe"}, {"_collectedHeap"});
    return heap == 0 ? Word() : heap;
  }

 private:
  const File memory_ = File::Open(ProcPath("mem").c_str());
  const LoadedObject libjvm_;
  const VmTables tables_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_JVM_VM_MEMORY_H_
