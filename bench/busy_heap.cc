// Two programs that do little but allocate small blocks.
//
//   numbers COUNT   Steps of big-number arithmetic, each result a new block.
//   words COUNT     Edits to a large map of strings, through new and delete.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace {

struct Number {
  size_t size;
  uint32_t* digits;
};

// Keeps up to `most` digits of a * factor + b.
Number MultiplyAdd(Number a, uint32_t factor, Number b, size_t most) {
  const size_t size = std::min(std::max(a.size, b.size) + 1, most);
  auto* digits = static_cast<uint32_t*>(malloc(size * sizeof(uint32_t)));
  uint64_t carry = 0;
  for (size_t i = 0; i < size; ++i) {
    if (i < a.size) carry += uint64_t{a.digits[i]} * factor;
    if (i < b.size) carry += b.digits[i];
    digits[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  return {size, digits};
}

uint64_t Numbers(int64_t count) {
  std::mt19937_64 random(1);
  std::vector<Number> numbers(1 << 14);
  uint32_t one = 1;
  for (Number& each : numbers) each = MultiplyAdd({1, &one}, 3, {}, 1);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = random();
    Number& target = numbers[bits % numbers.size()];
    const Number other = numbers[(bits >> 16) % numbers.size()];
    const size_t most = 4 + (bits >> 32) % 40;
    const Number partial = MultiplyAdd(target, bits >> 40, other, most);
    free(target.digits);
    target = MultiplyAdd(partial, 7, {1, &one}, most);
    free(partial.digits);
  }
  return numbers[0].digits[0];
}

uint64_t Words(int64_t count) {
  std::mt19937_64 random(1);
  std::map<std::string, std::vector<std::string>> index;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = random();
    const std::string key =
        "/orders/by-customer/" + std::to_string(bits % 4096);
    std::vector<std::string>& list = index[key];
    list.push_back(key + "?page=" + std::to_string(bits >> 40));
    if (list.size() > (bits >> 20) % 64) index.erase(key);
  }
  return index.size();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int64_t count = strtol(argv[2], nullptr, 10);
  const bool numbers = std::string_view(argv[1]) == "numbers";
  printf("%lu\n", numbers ? Numbers(count) : Words(count));
}
