// Marks a function that the library interposes. exports.lds lists them all.
#ifndef HELDMEM_ALLOCATOR_ENTRY_EXPORT_H_
#define HELDMEM_ALLOCATOR_ENTRY_EXPORT_H_

#define HELDMEM_EXPORT [[gnu::visibility("default")]]

#endif  // HELDMEM_ALLOCATOR_ENTRY_EXPORT_H_
