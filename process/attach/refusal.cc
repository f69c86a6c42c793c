// attach.h, on a CPU whose threads heldmem cannot borrow.

#include "process/attach/attach.h"

namespace heldmem::process {

std::string Attach(const Target& target, const AttachOptions& /*options*/) {
  throw target.Failure(
      "cannot be attached to, since heldmem attaches only on x86-64: restart "
      "it "
      "with the preload (`heldmem env` prints it)");
}

void Detach(const Target& target, const AttachOptions& /*options*/) {
  throw target.Failure("is not attached to");
}

bool IsAttached(const Target& /*target*/) { return false; }

}  // namespace heldmem::process
