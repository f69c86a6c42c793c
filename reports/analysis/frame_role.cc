#include "reports/analysis/frame_role.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace heldmem::reports {
namespace {

using Words = std::initializer_list<std::string_view>;

bool StartsWithAny(std::string_view name, Words prefixes) {
  return std::ranges::any_of(
      prefixes, [&](std::string_view word) { return name.starts_with(word); });
}

bool IsAny(std::string_view name, Words words) {
  return std::ranges::find(words, name) != words.end();
}

// A wrapper is named after what it wraps, behind a short prefix (xmalloc,
// g_strdup, os::malloc) or that of a well-known library. A longer name, such as
// grow_with_realloc, is taken to say what the memory is for.
bool IsWrapper(std::string_view name) {
  constexpr size_t kShortPrefix = 4;
  const bool known_library = StartsWithAny(
      name, {"PyMem_", "_PyMem_", "PyObject_", "_PyObject_", "CRYPTO_",
             "sqlite3", "ruby_", "objspace_", "__libc_"});
  for (const std::string_view verb :
       {"malloc", "calloc", "realloc", "zalloc", "palloc", "memalign", "strdup",
        "strndup", "Malloc", "Calloc", "Realloc"}) {
    const size_t at = name.find(verb);
    if (at != std::string_view::npos && (at <= kShortPrefix || known_library)) {
      return true;
    }
  }
  return name.ends_with("::operator new") ||
         name.ends_with("::operator new[]") ||
         StartsWithAny(
             name, {"_obstack_", "__rust_alloc", "__rust_realloc", "__rdl_"}) ||
         IsAny(name, {"AllocateHeap", "ReallocateHeap", "ChunkPool::allocate",
                      "Arena::grow", "ngx_alloc"});
}

}  // namespace

FrameRole RoleOf(const Frame& frame) {
  if (frame.kind == FrameKind::kMarker) return FrameRole::kMarker;
  if (frame.kind == FrameKind::kStripped) return FrameRole::kStripped;
  const std::string_view name = frame.name;
  if (name.starts_with("operator new")) return FrameRole::kOperatorNew;
  if (StartsWithAny(name, {"std::", "__gnu_cxx::", "alloc::raw_vec::",
                           "alloc::alloc::", "alloc::vec::", "core::ops::",
                           "core::iter::", "<alloc::", "<core::", "<std::"})) {
    return FrameRole::kStandardLibrary;
  }
  if (name.starts_with("__libc_start_") ||
      IsAny(name, {"_start", "start_thread", "clone", "clone3", "__clone",
                   "__clone3", "execute_native_thread_routine"})) {
    return FrameRole::kStartUp;
  }
  return IsWrapper(name) ? FrameRole::kWrapper : FrameRole::kCaller;
}

}  // namespace heldmem::reports
