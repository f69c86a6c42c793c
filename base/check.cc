#include "base/check.h"

#include <unistd.h>

#include "base/signal_block.h"
#include "base/text.h"
#include "platform/syscall.h"

namespace heldmem {

void FailCheck(const char* file, unsigned line, const char* condition) {
  const SignalBlock block;
  const Text<300> message("heldmem: check failed: ", file, ':', Decimal{line},
                          ": ", condition, '\n');
  Syscall(SYS_write, STDERR_FILENO, message.c_str(), message.view().size());
  __builtin_trap();
}

}  // namespace heldmem
