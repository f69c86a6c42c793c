// What the generated schema/figures.h builds on. Like that header, it needs no
// heap and no C++ runtime, so the profiled process can use it.

#ifndef HELDMEM_SCHEMA_FIELD_H_
#define HELDMEM_SCHEMA_FIELD_H_

#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>

namespace heldmem::schema {

// In the order of Rules.Sum.
enum class Sum : uint8_t { kAdd, kLargest, kFirst, kDrop };

// A field's declaration. Rules in snapshot.proto explains the members.
struct Field {
  uint32_t number;
  std::string_view name;
  Sum sum;
  std::string_view if_mixed;
  bool unbounded;
  bool required;
  uint32_t most;
  std::string_view noun;
};

// A Storage says how a message holds its texts and lists. This one owns none.
struct Borrowed {
  using Text = std::string_view;
  template <typename Element>
  using List = std::span<const Element>;
};

// What a member can be, besides an integer, a bool or an enum.
template <typename T>
concept Message = T::kIsMessage;
template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept Text = std::convertible_to<T, std::string_view>;
template <typename T>
concept List = std::ranges::range<T> && !Text<T> && !Optional<T>;

}  // namespace heldmem::schema

#endif  // HELDMEM_SCHEMA_FIELD_H_
