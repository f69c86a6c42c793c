// Reads one thread's Python frames, on that thread, with or without the GIL.
// Nothing is called, and every address is checked before it is read.

#ifndef HELDMEM_UNWIND_PYTHON_PYTHON_STACK_H_
#define HELDMEM_UNWIND_PYTHON_PYTHON_STACK_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/address_range.h"
#include "unwind/code_map.h"
#include "unwind/guarded_reader.h"
#include "unwind/python/layout.h"
#include "unwind/stack_walker.h"

namespace heldmem {

class PythonStack final : public InterpretedFrames {
 public:
  // `thread` is the address of a thread state, or 0.
  PythonStack(const PythonLayout& layout, uintptr_t thread);

  // As WalkStack. `evaluator` is the code of _PyEval_EvalFrameDefault.
  size_t Walk(CodeMap& code, AddressRange evaluator, std::span<FrameId> frames);

  // Of where its innermost frames are.
  uint64_t HashPosition() const;

 private:
  bool AreRunBy(uintptr_t pc, AddressRange extent) const override;
  size_t TakeRun(std::span<FrameId> frames) override;

  // From 3.12, each call of the interpreter has such a frame on the C stack.
  bool IsEntry(uintptr_t frame) const;
  void FindEntry();
  // kHiddenFrame if Python itself would not show it.
  FrameId Describe(uintptr_t frame);
  bool IsCode(uintptr_t object);

  const GuardedReader memory_;
  const PythonLayout& at_;
  uintptr_t next_ = 0;
  uintptr_t entry_ = 0;  // Of the run that `next_` is in.
  // Bounds the work, whatever the memory holds.
  uint32_t steps_left_ = 1 << 13;

  uintptr_t code_type_ = 1;  // No type is there.
  AddressRange evaluator_ = {};
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_PYTHON_PYTHON_STACK_H_
