#include "unwind/python/interpreter.h"

#include <atomic>

#include "base/clock.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "platform/syscall.h"
#include "unwind/python/python_stack.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

constinit RuntimeOptions python_options = {};

// Written under the code map's lock, while `is_loaded` is false.
struct LoadedPython {
  Interpreter interpreter;
  AddressRange evaluator;
  // Neither takes a lock.
  uintptr_t (*this_thread_state)();
  int (*is_finalizing)();
};
constinit LoadedPython python = {};
std::atomic<bool> is_loaded = false;   // Publishes `python`.
std::atomic<bool> was_loaded = false;  // Likewise.

// A visitor raises its count and then looks at the interpreter's state. Whoever
// changes that state then waits for the count to fall.
std::atomic<uint32_t> visitors = 0;
std::atomic<uint32_t> closers = 0;  // Threads in dlclose.
std::atomic<bool> saw_finalizing = false;

// While this lives and converts to true, the interpreter is not unloaded.
class Visit {
 public:
  Visit() { ++visitors; }
  ~Visit() { --visitors; }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  explicit operator bool() const {
    return is_loaded &&
           (closers == 0 || python.interpreter.object == MainObject());
  }

  bool IsFinalizing() const {
    return *this && python.is_finalizing != nullptr &&
           python.is_finalizing() != 0;
  }

  // Finalizing frees the frames of threads that are still running.
  std::optional<PythonStack> Stack() const {
    const PythonLayout* layout = python.interpreter.build.layout;
    if (!*this || !python.interpreter.is_read() || IsFinalizing()) {
      return std::nullopt;
    }
    return std::optional<PythonStack>(std::in_place, *layout,
                                      python.this_thread_state());
  }
};

// A visitor may have been left behind by a fork, or be the interrupted caller.
void AwaitVisitors() {
  constexpr uint64_t kPatienceMillis = 50;
  const uint64_t deadline = MonotonicMillis() + kPatienceMillis;
  while (visitors != 0 && MonotonicMillis() < deadline) {
    Syscall(SYS_sched_yield);
  }
}

CodeStyle NoticePython(const link_map& object) {
  if (is_loaded) return CodeStyle::kOrdinary;
  const LoadedObject library(object);
  const Elf64_Sym* evaluator = library.FindSymbol("PyEval_EvalFrameEx");
  if (evaluator == nullptr) return CodeStyle::kOrdinary;
  if (const Elf64_Sym* inner = library.FindSymbol("_PyEval_EvalFrameDefault")) {
    evaluator = inner;
  }
  void* state = library.FindAddress("PyGILState_GetThisThreadState");
  void* finalizing = library.FindAddress("Py_IsFinalizing");
  if (finalizing == nullptr) {
    finalizing = library.FindAddress("_Py_IsFinalizing");
  }
  const std::optional<ElfLayout> layout = ReadLoadedLayout(object);
  if (state == nullptr || !layout) return CodeStyle::kOrdinary;

  python = {
      .interpreter = {.object = &object,
                      .code = {object.l_addr + layout->code.start,
                               object.l_addr + layout->code.end},
                      .load = python.interpreter.load + 1,
                      .build = IdentifyPython(object),
                      .is_wanted = python_options.python_frames},
      .evaluator = {object.l_addr + evaluator->st_value,
                    object.l_addr + evaluator->st_value + evaluator->st_size},
      .this_thread_state = reinterpret_cast<uintptr_t (*)()>(state),
      .is_finalizing = reinterpret_cast<int (*)()>(finalizing)};
  was_loaded = is_loaded = true;
  return CodeStyle::kOrdinary;
}

void NoticeClosing(bool is_done) {
  const Interpreter& interpreter = python.interpreter;
  if (!is_done) ++closers;
  if (is_loaded && interpreter.object != MainObject()) {
    if (!is_done) {
      AwaitVisitors();
    } else if (FindObject(interpreter.code.start) != interpreter.object) {
      is_loaded = false;
    }
  }
  if (is_done) --closers;
}

// Nothing that heldmem has recorded is gone yet when this first finds it
// finalizing. So no version needs a hook for that.
void NoticePythonRelease() {
  const bool is_finalizing = Visit().IsFinalizing();
  if (saw_finalizing != is_finalizing) {
    if (is_finalizing) AwaitVisitors();
    saw_finalizing = is_finalizing;
  }
  if (is_finalizing && python_options.before_end != nullptr) {
    python_options.before_end();
  }
}

size_t WalkInPython(CodeMap& code, std::span<FrameId> frames) {
  const Visit visit;
  std::optional<PythonStack> stack = visit.Stack();
  return stack ? stack->Walk(code, python.evaluator, frames)
               : WalkStack(code, frames);
}

uint64_t HashPythonPosition() {
  const Visit visit;
  const std::optional<PythonStack> stack = visit.Stack();
  return stack ? stack->HashPosition() : 0;
}

}  // namespace

std::optional<Interpreter> LastInterpreter() {
  return was_loaded ? std::optional(python.interpreter) : std::nullopt;
}

constinit const Runtime kPythonRuntime = {
    .watch = [](const RuntimeOptions& options) { python_options = options; },
    .notice_object = NoticePython,
    .notice_close = NoticeClosing,
    .is_present = [] { return is_loaded.load(); },
    .notice_release = NoticePythonRelease,
    .walk = WalkInPython,
    .hash_position = HashPythonPosition};

}  // namespace heldmem
