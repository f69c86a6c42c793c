// Where each version of CPython keeps what a stack walk needs. The offsets are
// those of its 64-bit builds that have the GIL.

#ifndef HELDMEM_UNWIND_PYTHON_LAYOUT_H_
#define HELDMEM_UNWIND_PYTHON_LAYOUT_H_

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heldmem {

// With the zero byte that ends it.
inline constexpr std::string_view kCodeTypeName("code\0", 5);

// In every version: of an object, a type, and bytes or a string.
inline constexpr uintptr_t kPythonTypeAt = 8, kPythonTypeNameAt = 24;
inline constexpr uintptr_t kPythonLengthAt = 16, kPythonBytesAt = 32;

struct PythonLayout {
  uint8_t minor;  // Of Python 3.

  // In a thread state, and in the C frame that this leads to in 3.11 and 3.12.
  uint16_t current_frame, in_c_frame;
  // In a frame. `entry_mark` tells where one call of the interpreter begins.
  uint16_t previous, code, instruction, entry_mark;
  // In a code object.
  uint16_t first_line, file, name, line_table, first_traceable, bytecode;
  // In a string: where its characters are, if they are ASCII and if not.
  uint16_t ascii_text, wide_text;
  // Where _Py_DebugOffsets repeats `current_frame`; 0 before there was one.
  uint16_t debug_current_frame;

  size_t arena_size() const { return minor < 10 ? 256 << 10 : 1 << 20; }
  size_t pool_size() const { return arena_size() / 64; }
};

struct PythonBuild {
  uint8_t minor = 0;                     // 0 before 3.9.
  const PythonLayout* layout = nullptr;  // Null if the build is not known.
};

// `object` is a CPython. None of its code is run.
PythonBuild IdentifyPython(const link_map& object);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_PYTHON_LAYOUT_H_
