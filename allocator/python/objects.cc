#include "allocator/python/objects.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <string_view>

#include "allocator/host/host.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/python/duty_cycle.h"
#include "allocator/python/hook_budget.h"
#include "base/kernel_copy.h"
#include "platform/loader/loaded_object.h"
#include "unwind/python/interpreter.h"

namespace heldmem {
namespace {

constexpr auto kUnordered = std::memory_order_relaxed;
constexpr size_t kLargestSmallObject = 512;

// PyMemAllocatorEx and PyObjectArenaAllocator.
struct ObjectAllocator {
  void* context;
  void* (*malloc)(void* context, size_t size);
  void* (*calloc)(void* context, size_t count, size_t size);
  void* (*realloc)(void* context, void* block, size_t size);
  void (*free)(void* context, void* block);
};
struct ArenaAllocator {
  void* context;
  void* (*alloc)(void* context, size_t size);
  void (*free)(void* context, void* arena, size_t size);
};
constexpr int kSmallObjectDomains[] = {1, 2};  // PYMEM_DOMAIN_MEM and _OBJ.

// Set as the interpreter starts, on its only thread, before any hook is in.
struct Pymalloc {
  void (*get_allocator)(int domain, ObjectAllocator* allocator);
  void (*set_allocator)(int domain, ObjectAllocator* allocator);
  void (*set_arenas)(ArenaAllocator* allocator);
  ObjectAllocator objects;
  ArenaAllocator arenas;
  size_t arena_size;
  // Python's debug hooks put a header before a block, once for each layer.
  size_t header, largest;
  bool samples_objects;
};
constinit Pymalloc pymalloc = {};

// Which load of the interpreter has been looked at. These order nothing.
std::atomic<uint32_t> examined_load = 0;
std::atomic<bool> has_other_allocator = false;

// The GIL guards these. Interpreters with GILs of their own may lose a count,
// which only moves the end of a stage.
constinit std::atomic<DutyCycle::Stage> stage = DutyCycle::Stage();
std::atomic<uint64_t> hooked_calls = 0;
std::atomic<int64_t> bytes_left_in_stage = INT64_MAX, events_left = 0;

// Setting it confers the rest of this group. Nobody waits for it.
std::atomic<bool> is_deciding = false;
constinit DutyCycle duty_cycle;
constinit HookBudget budget;
bool last_hooked = false;

template <typename T>
T AddTo(std::atomic<T>& count, int64_t amount) {
  const T sum = count.load(kUnordered) + amount;
  count.store(sum, kUnordered);
  return sum;
}

void* MallocObject(void* context, size_t size);
void* CallocObject(void* context, size_t count, size_t size);
void* ReallocObject(void* context, void* block, size_t size);
void* CountRealloc(void* context, void* block, size_t size);

// Starting the interpreter again may have taken ours out. Another tool may have
// put its own on top, and then calls whatever it found.
void SetHooks(bool all) {
  const ObjectAllocator& own = pymalloc.objects;
  for (const int domain : kSmallObjectDomains) {
    ObjectAllocator now;
    pymalloc.get_allocator(domain, &now);
    if (now.realloc != ReallocObject && now.realloc != CountRealloc &&
        now.realloc != own.realloc) {
      if (all && !last_hooked) has_other_allocator.store(true, kUnordered);
      return;
    }
    now.malloc = all ? MallocObject : own.malloc;
    now.calloc = all ? CallocObject : own.calloc;
    now.realloc = all ? ReallocObject : CountRealloc;
    pymalloc.set_allocator(domain, &now);
  }
  last_hooked = all;
}

[[gnu::noinline]] void Decide(
    DutyCycle::Stage (DutyCycle::*next)(const DutyCycle::Progress&)) {
  constexpr uint64_t kNanosPerCall = 6, kCallsPerSwitch = 50;
  const Settings& settings = ThisHost().settings;
  if (settings.sample_interval_is_chosen ||
      is_deciding.exchange(true, std::memory_order_acquire)) {
    return;
  }
  const DutyCycle::Stage chosen =
      (duty_cycle.*next)({kNanosPerCall * hooked_calls.load(kUnordered),
                          budget.Collect(), SamplerRandom()});
  const bool switches = chosen.is_watched != last_hooked;
  hooked_calls.store(switches && chosen.is_watched ? kCallsPerSwitch : 0,
                     kUnordered);
  stage.store(chosen, kUnordered);
  bytes_left_in_stage.store(static_cast<int64_t>(DutyCycle::BytesOfStage(
                                chosen, settings.sample_interval)),
                            kUnordered);
  if (switches) SetHooks(chosen.is_watched);
  is_deciding.store(false, std::memory_order_release);
}

// After detaching, at the first call that has the GIL.
void Unhook() {
  for (const int domain : kSmallObjectDomains) {
    ObjectAllocator now;
    pymalloc.get_allocator(domain, &now);
    if (now.realloc != ReallocObject && now.realloc != CountRealloc) return;
    pymalloc.set_allocator(domain, &pymalloc.objects);
  }
  pymalloc.set_arenas(&pymalloc.arenas);
  examined_load = 0;
}

// A segment is as long as one arena, or a few reallocations.
constexpr int kEventsPerSegment = 8;
[[gnu::noinline]] void EndSegment() {
  if (!ThisHost().profiling) return Unhook();
  Decide(&DutyCycle::NextSegment);
  AddTo(events_left,
        int64_t{kEventsPerSegment} * stage.load(kUnordered).segments);
}

// If a new object of `size` bytes is to be sampled, how it was picked.
[[gnu::always_inline]] inline std::optional<BlockOrigin> Pick(size_t size) {
  const DutyCycle::Stage now = stage.load(kUnordered);
  if (!now.is_watched) return std::nullopt;
  AddTo(hooked_calls, 1);
  if (size - 1 >= pymalloc.largest) return std::nullopt;
  if (AddTo(bytes_left_in_stage, -static_cast<int64_t>(size)) <= 0) {
    [[unlikely]] { Decide(&DutyCycle::NextStage); }
  }
  if (!ReachesSamplePoint(size << now.boost) ||
      !TakeSamplePoint(size << now.boost)) {
    return std::nullopt;
  }
  BlockOrigin origin = BlockSource::kPython;
  origin.level = now.level;
  origin.boost = now.boost;
  return origin;
}

// Python leaves a large block with malloc when it shrinks. By way of one, its
// count of blocks stays right. `old` may be null.
[[gnu::noinline]] void* MoveToMalloc(void* context, void* old, size_t size,
                                     BlockOrigin origin) {
  void* block = nullptr;
  {
    const SamplingPause pause;
    void* large =
        pymalloc.objects.realloc(context, old, kLargestSmallObject + 1);
    if (large == nullptr) return pymalloc.objects.realloc(context, old, size);
    block = pymalloc.objects.realloc(context, large, size);
    if (block == nullptr) block = large;
  }
  RecordBlock(static_cast<char*>(block) - pymalloc.header, size, origin);
  return block;
}

void* MallocObject(void* context, size_t size) {
  if (const std::optional<BlockOrigin> origin = Pick(size)) {
    return MoveToMalloc(context, nullptr, size, *origin);
  }
  return pymalloc.objects.malloc(context, size);
}

// Python has checked that the product fits.
void* CallocObject(void* context, size_t count, size_t size) {
  const std::optional<BlockOrigin> origin = Pick(count * size);
  if (!origin) return pymalloc.objects.calloc(context, count, size);
  void* block = MoveToMalloc(context, nullptr, count * size, *origin);
  return block == nullptr ? nullptr : memset(block, 0, count * size);
}

[[gnu::noinline]] bool IsInArena(const void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  DirectMapping next[1];
  return !heap_profile.CopyMappings(address, next).empty() &&
         next[0].range.Contains(address) &&
         next[0].kind == ResourceKind::kPythonArena;
}

// A block that is with malloc stays there, and realloc samples it.
[[gnu::noinline]] void* ReallocObject(void* context, void* block, size_t size) {
  if (events_left.load(kUnordered) <= 0 || AddTo(events_left, -1) <= 0) {
    EndSegment();
  }
  if (const std::optional<BlockOrigin> origin = Pick(size);
      origin && (block == nullptr || IsInArena(block))) {
    return MoveToMalloc(context, block, size, *origin);
  }
  return pymalloc.objects.realloc(context, block, size);
}

// The only hook that stays in a segment that is not watched.
void* CountRealloc(void* context, void* block, size_t size) {
  if (AddTo(events_left, -1) <= 0) [[unlikely]] {
    return ReallocObject(context, block, size);
  }
  return pymalloc.objects.realloc(context, block, size);
}

// From 3.11 the chunks of its call stacks come this way too.
void* AllocateArena(void* context, size_t size) {
  const bool is_arena = size == pymalloc.arena_size;
  if (is_arena && pymalloc.samples_objects) {
    if (!is_deciding.exchange(true, std::memory_order_acquire)) {
      SetHooks(last_hooked);
      is_deciding.store(false, std::memory_order_release);
    }
    if (AddTo(events_left, -kEventsPerSegment) <= 0) EndSegment();
  }
  const RuntimeMappings own(is_arena ? kPythonArenasFrame : kPythonStacksFrame);
  return pymalloc.arenas.alloc(context, size);
}

template <typename Function>
bool Bind(const LoadedObject& library, std::string_view name,
          Function*& function) {
  function = reinterpret_cast<Function*>(library.FindAddress(name));
  return function != nullptr;
}

// Returns whether the interpreter uses arenas.
bool HookPymalloc(const Interpreter& python) {
  const LoadedObject library(*python.object);
  const char* (*allocator_name)();
  void (*get_arenas)(ArenaAllocator*);
  const bool is_bound =
      Bind(library, "_PyMem_GetCurrentAllocatorName", allocator_name) &&
      Bind(library, "PyObject_GetArenaAllocator", get_arenas) &&
      Bind(library, "PyObject_SetArenaAllocator", pymalloc.set_arenas) &&
      Bind(library, "PyMem_GetAllocator", pymalloc.get_allocator) &&
      Bind(library, "PyMem_SetAllocator", pymalloc.set_allocator);
  const char* found = is_bound ? allocator_name() : nullptr;
  const std::string_view name = found != nullptr ? found : "";
  const bool is_pymalloc = name.starts_with("pymalloc");
  has_other_allocator = !is_pymalloc && !name.starts_with("malloc");
  if (!is_pymalloc) return false;

  pymalloc.header = name.ends_with("_debug") ? 32 : 0;
  pymalloc.largest = kLargestSmallObject - (pymalloc.header != 0 ? 24 : 0);
  pymalloc.arena_size = python.build.layout->arena_size();
  pymalloc.samples_objects =
      ThisHost().settings.python == PythonDetail::kObjects;
  pymalloc.get_allocator(kSmallObjectDomains[0], &pymalloc.objects);
  get_arenas(&pymalloc.arenas);
  ArenaAllocator hooked = pymalloc.arenas;
  hooked.alloc = AllocateArena;
  pymalloc.set_arenas(&hooked);
  if (pymalloc.samples_objects) {
    budget.Collect();
    SetHooks(true);
    EndSegment();
  }
  return true;
}

std::string_view TypeNameOf(uintptr_t object, std::span<char, 8> name) {
  uintptr_t type = 0, text = 0;
  const bool known =
      CopyThroughKernel(object + kPythonTypeAt, &type, sizeof type) &&
      CopyThroughKernel(type + kPythonTypeNameAt, &text, sizeof text) &&
      CopyThroughKernel(text, name.data(), name.size());
  return {name.data(), known ? strnlen(name.data(), name.size()) : 0};
}

}  // namespace

void NoticePythonMapping(AddressRange range, const void* caller) {
  const std::optional<Interpreter> python = LastInterpreter();
  if (!python || !python->is_read() ||
      !python->code.Contains(reinterpret_cast<uintptr_t>(caller)) ||
      examined_load.exchange(python->load) == python->load) {
    return;
  }
  if (HookPymalloc(*python) && range.size() == pymalloc.arena_size) {
    const RuntimeMappings own(kPythonArenasFrame);
    RecordMapping({.range = range});
  }
}

schema::Python StateOfPython() {
  using schema::Python;
  const std::optional<Interpreter> python = LastInterpreter();
  if (!python) return Python::kNoPython;
  if (!python->is_wanted) return Python::kPythonOff;
  if (!python->is_read()) return Python::kOtherPython;
  if (has_other_allocator) return Python::kPythonOtherAllocator;
  return pymalloc.arena_size == 0 || pymalloc.samples_objects
             ? Python::kPythonWhole
             : Python::kPythonFrames;
}

bool IsReusedPythonObject(uintptr_t block, size_t size) {
  constexpr uintptr_t kCollectorsHeader = 16;
  const uintptr_t object = block + pymalloc.header;
  char buffer[8];
  const std::string_view plain = TypeNameOf(object, buffer);
  if (plain == "float") return true;
  if (plain == "int") {
    return LastInterpreter().value_or(Interpreter()).build.minor >= 14;
  }
  const std::string_view collected =
      TypeNameOf(object + kCollectorsHeader, buffer);
  if (collected == "dict" || collected == "list" || collected == "tuple") {
    return true;
  }
  // The keys of the smallest dict have no type, and begin with a count of 1.
  uintptr_t references = 0;
  return plain.empty() && collected.empty() &&
         (size == 120 || size == 160 || size == 168) &&
         CopyThroughKernel(object, &references, sizeof references) &&
         references == 1;
}

}  // namespace heldmem
