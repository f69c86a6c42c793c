// Prints the version script that exports the hooks, and nothing else. With an
// argument it is for the library that is attached.

#include <cstdio>
#include <span>

#include "allocator/hooks/hook_table.h"

int main(int count, char** /*words*/) {
  using Names = std::span<const std::string_view>;
  puts("{ global:");
  for (const Names names :
       {Names(heldmem::kLibcHooks), Names(heldmem::kOperatorHooks),
        count > 1 ? Names(heldmem::kAttachEntries)
                  : Names(heldmem::kPoolHooks)}) {
    for (const std::string_view name : names) printf("%s;\n", name.data());
  }
  puts("local: *; };");
}
