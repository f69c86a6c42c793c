// Stands in for the parts of libunwind that are unsafe inside malloc. BUILD
// redirects libunwind's references here.

#ifndef HELDMEM_UNWIND_LIBUNWIND_RUNTIME_H_
#define HELDMEM_UNWIND_LIBUNWIND_RUNTIME_H_

namespace heldmem {

// Makes all of libunwind's temporary storage free again. Call before each use.
void ResetLibunwindPools();

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_LIBUNWIND_RUNTIME_H_
