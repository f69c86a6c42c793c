// Makes one list of another.

#ifndef HELDMEM_UTIL_LISTS_H_
#define HELDMEM_UTIL_LISTS_H_

#include <functional>
#include <type_traits>
#include <vector>

namespace heldmem {

// What `function`, which may be a member, gives for each of `items`, in order.
template <typename Items, typename Function>
auto Map(const Items& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>>
      results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

}  // namespace heldmem

#endif  // HELDMEM_UTIL_LISTS_H_
