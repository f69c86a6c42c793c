// Python frames from CPython, whether it is the program, is linked to it, or is
// loaded later. It is noticed when it first shows in a stack, which is when it
// maps its first arena.

#ifndef HELDMEM_UNWIND_PYTHON_INTERPRETER_H_
#define HELDMEM_UNWIND_PYTHON_INTERPRETER_H_

#include <link.h>

#include <cstdint>
#include <optional>

#include "platform/address_range.h"
#include "unwind/python/layout.h"
#include "unwind/runtime.h"

namespace heldmem {

struct Interpreter {
  const link_map* object;
  AddressRange code;
  uint32_t load;  // It counts from 1.
  PythonBuild build;
  bool is_wanted;  // Otherwise only its end is watched for.

  bool is_read() const { return is_wanted && build.layout != nullptr; }
};

// The one that was loaded last. Only a thread that is running its `code` knows
// that it still is.
std::optional<Interpreter> LastInterpreter();

extern constinit const Runtime kPythonRuntime;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_PYTHON_INTERPRETER_H_
