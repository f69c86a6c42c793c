// Tells heldmem of the blocks in a program's own pools, so that they get
// stacks, ages and findings as malloc's do. For C99 and C++, with GCC or Clang.
//
// There is nothing to link. Without the preload, each call is one branch that
// is never taken. Any thread may call anything. See docs/pools.md.
//
// SPDX-License-Identifier: Apache-2.0

#ifndef HELDMEM_INCLUDE_HELDMEM_H_
#define HELDMEM_INCLUDE_HELDMEM_H_

#include <stddef.h>
#include <stdint.h>

// A program that was built with one version works with every later heldmem.
#define HELDMEM_API_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

// The loader leaves these null unless heldmem is there. Without `noplt`, the
// linker would settle that for good in code that is not position-independent.
#if __has_attribute(noplt)
#define HELDMEM_IMPORT __attribute__((weak, visibility("default"), noplt))
#else
#define HELDMEM_IMPORT __attribute__((weak, visibility("default")))
#endif
HELDMEM_IMPORT void heldmem_v1_pool_alloc(uintptr_t pool, uintptr_t block,
                                          size_t size);
HELDMEM_IMPORT void heldmem_v1_pool_free(uintptr_t block);
HELDMEM_IMPORT void heldmem_v1_pool_release(uintptr_t pool);
#undef HELDMEM_IMPORT

// Call once `pool` has handed out `block`. Any address will do to name the
// pool, and null if it is never released whole.
static inline __attribute__((always_inline)) void heldmem_pool_alloc(
    const void* pool, void* block, size_t size) {
  if (__builtin_expect(!!heldmem_v1_pool_alloc, 0)) {
    heldmem_v1_pool_alloc((uintptr_t)pool, (uintptr_t)block, size);
  }
}

// Call before `block` can be handed out again.
static inline __attribute__((always_inline)) void heldmem_pool_free(
    void* block) {
  if (__builtin_expect(!!heldmem_v1_pool_free, 0)) {
    heldmem_v1_pool_free((uintptr_t)block);
  }
}

// Call before all the blocks of `pool` go at once. It may then be used again.
static inline __attribute__((always_inline)) void heldmem_pool_release(
    const void* pool) {
  if (__builtin_expect(!!heldmem_v1_pool_release, 0)) {
    heldmem_v1_pool_release((uintptr_t)pool);
  }
}

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // HELDMEM_INCLUDE_HELDMEM_H_
