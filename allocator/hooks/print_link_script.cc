// Prints the version script that exports the hooks, and nothing else.

#include <cstdio>
#include <span>

#include "allocator/hooks/hook_table.h"

int main() {
  using Names = std::span<const std::string_view>;
  puts("{ global:");
  for (const Names names :
       {Names(heldmem::kLibcHooks), Names(heldmem::kOperatorHooks),
        Names(heldmem::kPoolHooks)}) {
    for (const std::string_view name : names) printf("%s;\n", name.data());
  }
  puts("local: *; };");
}
