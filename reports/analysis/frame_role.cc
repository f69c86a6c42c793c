#include "reports/analysis/frame_role.h"

#include <string_view>

#include "reports/analysis/method.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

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
  if (const size_t cut = name.find('_');
      cut != std::string_view::npos &&
      IsAny(name.substr(0, cut),
            {"safe", "checked", "must", "try", "my", "mem", "util", "debug",
             "tracked", "counted", "wrap"}) &&
      IsAny(name.substr(cut + 1),
            {"alloc", "malloc", "calloc", "realloc", "strdup"})) {
    return true;
  }
  if (name.ends_with("mmap") && name.size() <= kShortPrefix + 4) return true;
  return name.ends_with("::operator new") ||
         name.ends_with("::operator new[]") ||
         StartsWithAny(
             name, {"_obstack_", "__rust_alloc", "__rust_realloc", "__rdl_"}) ||
         IsAny(name, {"AllocateHeap", "ReallocateHeap", "ChunkPool::allocate",
                      "ChunkPool::allocate_chunk", "Arena::grow", "ngx_alloc",
                      "xalloc", "map", "Map"});
}

bool IsInterpreter(std::string_view name) {
  return StartsWithAny(
      name, {// The JVM and .NET.
             "Java_", "JavaCalls::", "CallDescrWorker",
             // V8.
             "Builtins_", "v8::internal::",
             // Ruby.
             "rb_vm_exec", "vm_exec",
             // CPython.
             "_PyEval_", "PyEval_", "_PyObject_", "PyObject_", "_PyFunction_",
             "_PyVectorcall_", "cfunction_", "method_vectorcall", "type_call",
             "slot_tp_", "py_trampoline"});
}

}  // namespace

FrameRole RoleOf(FrameKind kind, std::string_view name, std::string_view file) {
  if (kind == FrameKind::kMarker || kind == FrameKind::kThread) {
    return FrameRole::kMarker;
  }
  if (kind == FrameKind::kStripped) return FrameRole::kStripped;
  if (kind != FrameKind::kNative) return ParseMethod(kind, name, file).role;
  if (name.starts_with("operator new")) return FrameRole::kOperatorNew;
  if (StartsWithAny(name, {"std::", "__gnu_cxx::", "runtime.", "_cgo_",
                           "x_cgo_", "crosscall"}) ||
      ContainsAny(name, {"._Cfunc_", "._C2func_", "._cgo_"})) {
    return FrameRole::kStandardLibrary;
  }
  if (name.starts_with("__libc_start_") ||
      IsAny(name, {"_start", "start_thread", "clone", "clone3", "__clone",
                   "__clone3", "execute_native_thread_routine"})) {
    return FrameRole::kStartUp;
  }
  if (IsWrapper(name)) return FrameRole::kWrapper;
  return IsInterpreter(name) ? FrameRole::kInterpreter : FrameRole::kCaller;
}

}  // namespace heldmem::reports
