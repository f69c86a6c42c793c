// Each file of entry points finds, at start-up, the functions that it hides.

#ifndef HELDMEM_ALLOCATOR_ENTRY_ENTRY_H_
#define HELDMEM_ALLOCATOR_ENTRY_ENTRY_H_

namespace heldmem {

// These two follow ChooseBackend.
void BindLibcAliases();
void BindOperators();

void BindSignalFunctions();
void BindProcessFunctions();
void BindLoaderFunctions();
void BindMappingFunctions();
void BindThreadFunctions();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_ENTRY_ENTRY_H_
