// Decides where each form of operator new and delete leads.
//
// jemalloc and mimalloc define these without calling malloc, so we must define
// them too. That must not hide a program's own replacements, or change how the
// forms that it leaves alone call the ones that it replaces.

#ifndef HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_
#define HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_

#include <cstddef>

namespace heldmem {

// Call once, after ChooseBackend.
void RouteOperators();

// In its place where we are attached.
void ListOperatorDiversions();

// In its place where there is an Obstacle.
void PassToNextOperators();

// `form` is an index into kOperatorHooks.
//
// The definition to pass the call on to, or null to use the backend directly.
void* ForwardedOperator(size_t form);

// The backend's own definition, if the program would use it without us and it
// does not come back to our entry points; or null. It may allocate.
void* BackendOperator(size_t form);

// A definition that can run the new-handler and throw std::bad_alloc, which we
// cannot do without the C++ runtime; or null. Allocates nothing.
void* RuntimeOperator(size_t form);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_
