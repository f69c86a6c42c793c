// The tables of its own structures that HotSpot exports for debuggers.

#ifndef HELDMEM_UNWIND_JAVA_VM_TABLES_H_
#define HELDMEM_UNWIND_JAVA_VM_TABLES_H_

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {

template <typename T>
const T& At(uintptr_t address) {
  return *reinterpret_cast<const T*>(address);
}

// One of the exported tables. Each row starts with its name, and the JVM
// exports where the other columns are.
class VmTable {
 public:
  VmTable(const LoadedObject& libjvm, std::string_view kind)
      : libjvm_(libjvm),
        kind_(kind),
        rows_(Exported("s")),
        stride_(Exported("EntryArrayStride")) {}

  // A field's row has a second name. Returns 0 if there is none.
  uintptr_t Row(const char* name, const char* field = nullptr) const {
    if (rows_ == 0 || stride_ == 0) return 0;
    for (uintptr_t row = rows_; At<uintptr_t>(row) != 0; row += stride_) {
      const auto* names = &At<const char*>(row);
      if (strcmp(names[0], name) == 0 &&
          (field == nullptr || strcmp(names[1], field) == 0)) {
        return row;
      }
    }
    return 0;
  }

  template <typename T>
  T Cell(uintptr_t row, std::string_view column) const {
    return At<T>(row + Exported(Text<32>("Entry", column, "Offset").view()));
  }

 private:
  uint64_t Exported(std::string_view suffix) const {
    const void* value =
        libjvm_.FindAddress(Text<64>("gHotSpotVM", kind_, suffix).view());
    return value == nullptr ? 0 : *static_cast<const uint64_t*>(value);
  }

  const LoadedObject& libjvm_;
  std::string_view kind_;
  uintptr_t rows_;
  uint64_t stride_;
};

class VmTables {
 public:
  explicit VmTables(const LoadedObject& libjvm)
      : fields_(libjvm, "Struct"),
        types_(libjvm, "Type"),
        constants_(libjvm, "IntConstant") {}

  // The field's offset, or its address if it is static.
  std::optional<uint64_t> Find(const char* type, const char* field) const {
    const uintptr_t row = fields_.Row(type, field);
    if (row == 0) return std::nullopt;
    const bool is_static = fields_.Cell<int32_t>(row, "IsStatic") != 0;
    return fields_.Cell<uint64_t>(row, is_static ? "Address" : "Offset");
  }

  std::optional<uint64_t> FindSize(const char* type) const {
    const uintptr_t row = types_.Row(type);
    if (row == 0) return std::nullopt;
    return types_.Cell<uint64_t>(row, "Size");
  }

  // The rest return 0 for what is missing, and note it.
  uint64_t Field(const char* type, const char* field) {
    return FirstOf({Find(type, field)});
  }

  uint64_t FirstOf(std::initializer_list<std::optional<uint64_t>> choices) {
    for (const std::optional<uint64_t>& choice : choices) {
      if (choice) return *choice;
    }
    return Miss();
  }

  // The value of a static field.
  uintptr_t Pointer(const char* type, const char* field) {
    const uintptr_t address = Field(type, field);
    return address == 0 || At<uintptr_t>(address) == 0 ? Miss()
                                                       : At<uintptr_t>(address);
  }

  uint64_t SizeOf(const char* type) { return FirstOf({FindSize(type)}); }

  int64_t Constant(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (const uintptr_t row = constants_.Row(name)) {
        return constants_.Cell<int32_t>(row, "Value");
      }
    }
    return static_cast<int64_t>(Miss());
  }

  bool found_all() const { return found_all_; }

 private:
  uint64_t Miss() {
    found_all_ = false;
    return 0;
  }

  VmTable fields_, types_, constants_;
  bool found_all_ = true;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_VM_TABLES_H_
