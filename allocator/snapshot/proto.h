// Protocol buffer encoding, without allocating.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_PROTO_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_PROTO_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "schema/field.h"

namespace heldmem {

// Appends fields to a buffer. The caller must make the buffer large enough; if
// it is not, the rest is dropped and overflowed() says so.
class ProtoWriter {
 public:
  explicit ProtoWriter(std::span<char> buffer) : buffer_(buffer) {}

  // As in proto3, a zero is left out.
  void Number(uint32_t field, uint64_t value) {
    if (value != 0) PresentNumber(field, value);
  }
  void PresentNumber(uint32_t field, uint64_t value) {
    Varint(field << 3 | kVarint);
    Varint(value);
  }
  void Double(uint32_t field, double value) {
    if (value == 0) return;
    Varint(field << 3 | kFixed64);
    Raw(&value, sizeof value);
  }
  void Bytes(uint32_t field, std::string_view bytes) {
    Varint(field << 3 | kDelimited);
    Varint(bytes.size());
    Raw(bytes.data(), bytes.size());
  }

  // A message or a packed list, which `write` appends.
  template <typename Write>
  void Nested(uint32_t field, Write write) {
    Varint(field << 3 | kDelimited);
    const size_t start = size_;
    write();
    const size_t length = size_ - start;
    // Append the length to claim its room, then move it to the front.
    Varint(length);
    if (overflowed_) return;
    char prefix[10];
    const size_t prefix_size = size_ - start - length;
    memcpy(prefix, &buffer_[start + length], prefix_size);
    memmove(&buffer_[start + prefix_size], &buffer_[start], length);
    memcpy(&buffer_[start], prefix, prefix_size);
  }

  // The inside of one of the schema's messages.
  template <schema::Message T>
  void Fields(const T& message) {
    T::ForEachField([&](const schema::Field& field,
                        const auto& member) { Figure(field.number, member); },
                    message);
  }

  // Any of the schema's messages, or a member of one.
  template <typename T>
  void Figure(uint32_t field, const T& value, bool even_zero = false) {
    if constexpr (schema::Message<T>) {
      Nested(field, [&] { Fields(value); });
    } else if constexpr (schema::Optional<T>) {
      if (value) Figure(field, *value, /*even_zero=*/true);
    } else if constexpr (schema::Text<T>) {
      if (even_zero || !value.empty()) Bytes(field, value);
    } else if constexpr (schema::List<T>) {
      // A list of fixed size ends with its last element that is not zero.
      std::span<const typename T::value_type> used(value);
      if constexpr (std::is_arithmetic_v<typename T::value_type>) {
        while (!used.empty() && used.back() == 0) {
          used = used.first(used.size() - 1);
        }
      }
      for (const auto& element : used) {
        Figure(field, element, /*even_zero=*/true);
      }
    } else if (even_zero || value != T{}) {
      PresentNumber(field, static_cast<uint64_t>(value));
    }
  }

  // An element of a packed list.
  void Varint(uint64_t value) {
    if (!Fits(10)) return;
    for (; value >= 0x80; value >>= 7) {
      buffer_[size_++] = static_cast<char>(value | 0x80);
    }
    buffer_[size_++] = static_cast<char>(value);
  }

  void Raw(const void* bytes, size_t size) {
    if (size == 0 || !Fits(size)) return;
    memcpy(&buffer_[size_], bytes, size);
    size_ += size;
  }

  std::string_view view() const { return {buffer_.data(), size_}; }
  bool overflowed() const { return overflowed_; }
  void Clear() { size_ = 0; }

 private:
  static constexpr uint32_t kVarint = 0;
  static constexpr uint32_t kFixed64 = 1;
  static constexpr uint32_t kDelimited = 2;

  bool Fits(size_t size) {
    overflowed_ |= buffer_.size() - size_ < size;
    return !overflowed_;
  }

  std::span<char> buffer_;
  size_t size_ = 0;
  bool overflowed_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_PROTO_H_
