#include <string>
#include <type_traits>
#include "reports/snapshot/checks.h"
#include "reports/snapshot/upb_support.h"
#include "upb/message/accessors.h"

namespace heldmem::reports {
namespace {

using schema::Field;

// Reads one part of the profile, whose figures must together fit kMaxTotal.
class PartReader {
 public:
  explicit PartReader(std::string_view name) : name_(name) {}

  template <typename T>
  void Read(const upb_Message* message, const upb_MiniTable* table,
            const Field& field, bool bounded, T& to) {
    const upb_MiniTableField* slot =
        upb_MiniTable_FindFieldByNumber(table, field.number);
    const auto read = [&](upb_MessageValue value, auto& element) {
      Convert(value, upb_MiniTable_SubMessage(table, slot),
              bounded && !field.unbounded, element);
    };
    if constexpr (schema::List<T>) {
      const upb_Array* list = upb_Message_GetArray(message, slot);
      const size_t size = list == nullptr ? 0 : upb_Array_Size(list);
      CheckLimit(size, field.most, field.noun);
      for (size_t i = 0; i < size; ++i) {
        read(upb_Array_Get(list, i), to.emplace_back());
      }
    } else if (upb_MiniTableField_HasPresence(slot) &&
               !upb_Message_HasBaseField(message, slot)) {
      if (field.required) {
        throw Corrupt(
            std::string("it does not describe its ").append(field.name));
      }
    } else if constexpr (schema::Optional<T>) {
      read(upb_Message_GetField(message, slot, upb_MessageValue_Zero()),
           to.emplace());
    } else {
      read(upb_Message_GetField(message, slot, upb_MessageValue_Zero()), to);
    }
  }

 private:
  template <typename T>
  void Convert(upb_MessageValue value, const upb_MiniTable* table, bool bounded,
               T& to) {
    if constexpr (schema::Message<T>) {
      T::ForEachField(
          [&](const Field& field, auto& member) {
            Read(value.msg_val, table, field, bounded, member);
          },
          to);
    } else if constexpr (schema::Text<T>) {
      to = Text(value.str_val);
    } else if constexpr (std::is_enum_v<T>) {
      to = Known(static_cast<T>(value.int32_val));
    } else if constexpr (std::is_same_v<T, bool>) {
      to = value.bool_val;
    } else if constexpr (std::is_same_v<T, uint32_t>) {
      to = value.uint32_val;
    } else {
      to = value.uint64_val;
      if (bounded) Count(to);
    }
  }

  void Count(uint64_t figure) {
    if (figure > left_) {
      throw Corrupt("the " + name_ + "'s figures are out of range");
    }
    left_ -= figure;
  }

  std::string name_;
  uint64_t left_ = kMaxTotal;
};

class FigureWriter {
 public:
  explicit FigureWriter(upb_Arena* arena) : arena_(arena) {}

  template <schema::Message T>
  void WriteFields(const T& from, upb_Message* message,
                   const upb_MiniTable* table) {
    T::ForEachField(
        [&](const Field& field, const auto& member) {
          Write(member, message, table,
                upb_MiniTable_FindFieldByNumber(table, field.number));
        },
        from);
  }

 private:
  template <typename T>
  void Write(const T& from, upb_Message* message, const upb_MiniTable* table,
             const upb_MiniTableField* slot) {
    const upb_MiniTable* inner = upb_MiniTable_SubMessage(table, slot);
    if constexpr (schema::List<T>) {
      upb_Array* list =
          Allocated(upb_Message_GetOrCreateMutableArray(message, slot, arena_));
      for (const auto& element : from) {
        Allocated(upb_Array_Append(list, Convert(element, inner), arena_));
      }
    } else if constexpr (schema::Optional<T>) {
      if (from) Write(*from, message, table, slot);
    } else {
      const upb_MessageValue value = Convert(from, inner);
      upb_Message_SetBaseField(message, slot, &value);
    }
  }

  template <typename T>
  upb_MessageValue Convert(const T& from, const upb_MiniTable* table) {
    if constexpr (schema::Message<T>) {
      upb_Message* message = Allocated(upb_Message_New(table, arena_));
      WriteFields(from, message, table);
      return {.msg_val = message};
    } else if constexpr (schema::Text<T>) {
      return {.str_val = ToUpb(from)};
    } else if constexpr (std::is_enum_v<T>) {
      return {.int32_val = static_cast<int32_t>(from)};
    } else if constexpr (std::is_same_v<T, bool>) {
      return {.bool_val = from};
    } else if constexpr (std::is_same_v<T, uint32_t>) {
      return {.uint32_val = from};
    } else {
      return {.uint64_val = from};
    }
  }

  upb_Arena* arena_;
};

}  // namespace

void ReadFigures(const heldmem_Profile* profile, ProcessFigures& figures) {
  ProcessFigures::ForEachField(
      [profile](const Field& field, auto& part) {
        PartReader(field.name)
            .Read(UPB_UPCAST(profile), &heldmem__Profile_msg_init, field,
                  /*bounded=*/true, part);
      },
      figures);
}

void WriteFigures(const ProcessFigures& figures, heldmem_Profile* profile,
                  upb_Arena* arena) {
  FigureWriter(arena).WriteFields(figures, UPB_UPCAST(profile),
                                  &heldmem__Profile_msg_init);
}

}  // namespace heldmem::reports
