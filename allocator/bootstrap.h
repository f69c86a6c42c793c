#ifndef HELDMEM_ALLOCATOR_BOOTSTRAP_H_
#define HELDMEM_ALLOCATOR_BOOTSTRAP_H_

namespace heldmem {

// Does what must precede the first allocation, once. It allocates nothing and
// takes no lock of libc's, since the caller may be a malloc from anywhere, long
// before our constructor. No second thread can exist before it has run: making
// one allocates.
void Bootstrap();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BOOTSTRAP_H_
