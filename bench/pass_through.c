// The least that a preloaded wrapper can do: one jump to the next allocator.
// What a program loses to this, it loses to any wrapper.

#include <dlfcn.h>
#include <stddef.h>

// Each pointer starts at a function that looks the real one up.
#define PASS_THROUGH(result, name, parameters, arguments)    \
  static result find_##name parameters;                      \
  static __typeof__(&find_##name) next_##name = find_##name; \
  static result find_##name parameters {                     \
    next_##name = dlsym(RTLD_NEXT, #name);                   \
    return next_##name arguments;                            \
  }                                                          \
  result name parameters { return next_##name arguments; }

PASS_THROUGH(void*, malloc, (size_t size), (size))
PASS_THROUGH(void*, calloc, (size_t count, size_t size), (count, size))
PASS_THROUGH(void*, realloc, (void* block, size_t size), (block, size))
PASS_THROUGH(void, free, (void* block), (block))
PASS_THROUGH(size_t, malloc_usable_size, (void* block), (block))
