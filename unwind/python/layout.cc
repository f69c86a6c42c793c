#include "unwind/python/layout.h"

#include <algorithm>

#include "platform/loader/loaded_object.h"
#include "unwind/guarded_reader.h"

namespace heldmem {
namespace {

// clang-format off
constexpr PythonLayout kPythonLayouts[] = {
    //   thread  frame            code                         string
    { 9, 24, 0,  24, 32, 104,  0, 40, 104, 112, 120,   0,   0, 48, 72,   0},
    {10, 24, 0,  24, 32,  96,  0, 40, 104, 112, 120,   0,   0, 48, 72,   0},
    {11, 56, 8,  48, 32,  56, 68, 72, 112, 128, 136, 168, 184, 48, 72,   0},
    {12, 56, 0,   8,  0,  56, 70, 68, 112, 128, 136, 176, 192, 40, 56,   0},
    {13, 72, 0,   8,  0,  56, 70, 68, 112, 128, 136, 184, 200, 40, 56, 184},
    {14, 72, 0,   8,  0,  56, 74, 68, 112, 128, 136, 192, 208, 40, 56, 208},
};
// clang-format on

}  // namespace

PythonBuild IdentifyPython(const link_map& object) {
  const LoadedObject python(object);
  const auto address_of = [&](std::string_view name) {
    return reinterpret_cast<uintptr_t>(python.FindAddress(name));
  };
  const GuardedReader memory;
  PythonBuild build;
  if (const auto version = memory.Read<uint32_t>(address_of("Py_Version"))) {
    constexpr uint32_t kReleaseCandidate = 0xc0;
    build.minor = version >> 16 & 0xff;
    if (version >> 24 != 3 || (version & 0xf0) < kReleaseCandidate) {
      return build;
    }
  } else if (address_of("PyFrame_GetCode") != 0) {
    build.minor = address_of("Py_NewRef") != 0 ? 10 : 9;
  }
  const PythonLayout* layout =
      std::ranges::find(kPythonLayouts, build.minor, &PythonLayout::minor);
  if (layout == std::end(kPythonLayouts)) return build;

  // Builds without the GIL, or that trace references, have longer headers.
  const uintptr_t name_at = address_of("PyCode_Type") + kPythonTypeNameAt;
  const bool objects_agree =
      memory.Bytes(memory.Read(name_at), 5) == kCodeTypeName &&
      (layout->bytecode == 0 || memory.Read(name_at + 8) == layout->bytecode);
  const bool threads_agree =
      layout->debug_current_frame == 0 ||
      memory.Read(address_of("_PyRuntime") + layout->debug_current_frame) ==
          layout->current_frame;
  if (objects_agree && threads_agree) build.layout = layout;
  return build;
}

}  // namespace heldmem
