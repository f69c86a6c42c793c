// Everything known about the code that has appeared in stacks.

#ifndef HELDMEM_UNWIND_CODE_MAP_H_
#define HELDMEM_UNWIND_CODE_MAP_H_

#include <link.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/hash_index.h"
#include "base/lock.h"
#include "base/pages.h"
#include "base/side_stack.h"
#include "platform/loader/elf_image.h"
#include "unwind/elf_symbols.h"
#include "unwind/step.h"
#include "unwind/step_cache.h"

namespace heldmem {

enum class CodeStyle : uint8_t {
  kOrdinary,
  // What has no DWARF keeps frame pointers. Their chain may go from one stack
  // to another, and ends in zero.
  kChained,
};

// One build of one file. It outlives dlclose, and serves again if the same file
// is loaded again, at any address.
struct Module {
  const char* path;  // Empty for the executable.
  ElfLayout layout;
  uintptr_t first_bias;
  uint64_t first_seen_wall_nanos;
  bool opened_later = false;  // By dlopen.
  CodeStyle style = CodeStyle::kOrdinary;
};

inline constexpr uint32_t kNoModule = UINT32_MAX;

struct Frame {
  uint32_t module;   // kNoModule for generated code.
  uint64_t address;  // In the module's own addresses.
  Step step;
  // Its exported name, saved when the library was closed; or null. Read and
  // written atomically.
  const char* kept_name;
};

class CodeMap {
 public:
  // Arranges for ForgetObject(object) to be called when the loader drops the
  // object. Returns false if it cannot.
  using WatchFunction = bool (*)(const link_map* object);

  // Called when an object first shows in a stack, under the lock.
  using NoticeFunction = CodeStyle (*)(const link_map& object);

  // Where a module lies while it is loaded.
  struct LoadedModule {
    // Null once it is unloaded. Written atomically, for ForgetObject.
    const link_map* object;
    uint32_t module;
    uintptr_t bias;
    SymbolTable exports;   // At addresses in this process.
    FrameId named_before;  // KeepNames has dealt with the frames below this.
  };

  // Frames in `hidden` are left out of stacks. Call before any dlopen.
  void Configure(WatchFunction watch, const link_map* hidden,
                 NoticeFunction notice = nullptr);

  // The step from the frame whose next instruction is at `pc`. Takes no lock
  // once it has seen `pc`. A `guessed` one came from a frame pointer, and may
  // be the address of anything.
  [[gnu::always_inline]] Step StepAt(uintptr_t pc, bool interrupted,
                                     bool guessed) {
    return cache_.FindOr(Key(pc, interrupted),
                         [&] { return Learn(pc, interrupted, guessed); });
  }

  // The steps that are known already, by Key.
  StepCache::View known_steps() const { return cache_.view(); }
  static uint64_t Key(uintptr_t pc, bool interrupted) {
    return pc | static_cast<uint64_t>(interrupted) << 63;
  }

  // Must be called before other code can be loaded at the object's address.
  void ForgetObject(const link_map* object);

  // After a time in which that was not called.
  void ForgetOpenedObjects();

  // Saves the exported names of the frames in `object`, which the caller is
  // about to close, in case its file is deleted or replaced.
  void KeepNames(const link_map* object);

  // The module that holds `address`, which is in a loaded object.
  std::optional<uint32_t> ModuleAt(uintptr_t address);

  // Where `module` is loaded now, if it is.
  std::optional<LoadedModule> WhereLoaded(uint32_t module);

  // Whether `frame` is in the module that was first loaded with `bias`.
  bool IsInModuleAt(FrameId frame, uintptr_t bias) const {
    return frame >= kFirstOrdinaryFrame && frames_[frame].module != kNoModule &&
           modules_[frames_[frame].module].first_bias == bias;
  }

  // Whether the step is from code of CodeStyle::kChained.
  bool IsChained(Step step) const {
    return step.kind() == FrameRule::kGenerated &&
           step.frame() >= kFirstOrdinaryFrame &&
           frames_[step.frame()].module != kNoModule;
  }

  // Readable without the lock.
  const StableVector<Module>& modules() const { return modules_; }
  const StableVector<Frame>& frames() const { return frames_; }

 private:
  // Runs `function` under the lock, on our own stack, with signals blocked.
  template <typename Function>
  void Exclusively(Function function);

  Step Learn(uintptr_t pc, bool interrupted, bool guessed);
  std::optional<Step> Describe(uintptr_t pc, bool interrupted, bool guessed);
  std::optional<Step> DescribeGenerated(uintptr_t address, bool guessed);
  LoadedModule* FindLoaded(uintptr_t address);
  LoadedModule* TrackLoaded(const link_map& object);
  bool CameWithProgram(const link_map& object) const;
  bool HadGeneratedCode(AddressRange range) const;
  std::optional<uint32_t> InternModule(const link_map& object,
                                       const ElfLayout& layout,
                                       CodeStyle style);
  std::optional<FrameId> FindFrame(uint32_t module, uint64_t address) const;
  std::optional<FrameId> AddFrame(uint32_t module, uint64_t address,
                                  FrameRule rule);
  void KeepNamesOf(LoadedModule& loaded);

  WatchFunction watch_ = nullptr;
  NoticeFunction notice_ = nullptr;
  const link_map* hidden_ = nullptr;
  // The first so many of the loader's list, which are never unloaded.
  uint32_t initial_objects_ = 0;

  // Guards changes to everything below. Each change is whole
  // after any prefix of its stores, so a forked child has nothing to repair.
  Lock lock_{LockRank::kCodeMap};
  StepCache cache_;
  StableVector<Module> modules_;
  StableVector<LoadedModule> loaded_;
  StableVector<Frame> frames_;
  HashIndex frame_index_;
  uint32_t generated_frames_ = 0;
  Arena strings_;
  SideStack side_stack_{64 << 10};
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_CODE_MAP_H_
