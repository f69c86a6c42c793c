#include "allocator/memory/holdings.h"

#include <algorithm>
#include <bit>
#include <span>

#include "allocator/memory/regions.h"
#include "allocator/memory/resources.h"
#include "allocator/memory/run_picker.h"
#include "allocator/memory/shared_files.h"
#include "allocator/memory/status.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/entries.h"
#include "base/file.h"

namespace heldmem {
namespace {

// glibc keeps so much of the stacks of threads that were joined or detached,
// and they look just like those of threads that never were.
constexpr uint64_t kStackCacheBytes = uint64_t{40} << 20;

uint64_t MillisAgo(uint64_t age_millis) {
  const uint64_t now = CoarseMillis();
  return now - std::min(now, age_millis);
}

// A file has no time of birth before Linux 5.18. This is the nearest.
uint64_t BirthOfFile(const struct stat& file) {
  const auto millis = [](timespec time) -> uint64_t {
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  };
  const uint64_t now = WallNanos() / kNanosPerMilli;
  return MillisAgo(now -
                   std::min({now, millis(file.st_atim), millis(file.st_mtim),
                             millis(file.st_ctim)}));
}

uint64_t BirthOfProcess(std::string_view pid) {
  constexpr int kFieldsBeforeStart = 20;  // After the name.
  constexpr uint64_t kMillisPerTick = 10;
  char buffer[1024];
  std::string_view text = File::Open("/proc/uptime").ReadAt(0, buffer);
  uint64_t ticks = LeadingNumber(TakeField(text, ".")) * 100;
  ticks += LeadingNumber(text);
  text = File::Open(Text<64>("/proc/", pid, "/stat").c_str()).ReadAt(0, buffer);
  text.remove_prefix(text.rfind(')') + 1);
  for (int i = 0; i < kFieldsBeforeStart; ++i) TakeField(text, " ");
  return MillisAgo((ticks - std::min(ticks, LeadingNumber(text))) *
                   kMillisPerTick);
}

}  // namespace

Holdings::~Holdings() {
  thread_stacks_.Clear();
  examples_.Clear();
  thread_names_.Clear();
  paths_.Clear();
}

bool Holdings::Begin(const HeapProfile::Extent& extent) {
  stacks_end_ = extent.stacks_end;
  return cohorts_.Begin(extent, CoarseMillis());
}

void Holdings::SetExample(RecordId stack, std::string_view path) {
  const char** example = path.empty() ? nullptr : examples_.Make(stack);
  if (example != nullptr && *example == nullptr) *example = paths_.Copy(path);
}

std::string_view Holdings::ExampleOf(RecordId stack) const {
  const char* const* example = examples_.Find(stack);
  return example == nullptr || *example == nullptr ? "" : *example;
}

// Each name takes three system calls, so ever fewer of a stack's are read.
void Holdings::NameThread(const Resource& thread) {
  ThreadNames* known = thread_names_.Make(thread.stack);
  if (known == nullptr || !std::has_single_bit(++known->threads) ||
      known->count == std::size(known->names)) {
    return;
  }
  const Decimal id = {static_cast<uint64_t>(IdOfThread(thread).value_or(0))};
  char buffer[16];
  const std::string_view line =
      File::Open(Text<48>("/proc/self/task/", id, "/comm").c_str())
          .ReadAt(0, buffer);
  if (line.size() < 2) return;
  if (const char* name = paths_.Copy(Prefix(line, line.size() - 1))) {
    known->names[known->count++] = name;
  }
}

std::span<const std::string_view> Holdings::ThreadNamesOf(
    RecordId stack) const {
  const ThreadNames* known = thread_names_.Find(stack);
  if (known == nullptr) return {};
  return {known->names, known->count};
}

void Holdings::NameMappedFile(RecordId stack, AddressRange region) {
  if (!ExampleOf(stack).empty()) return;
  char path[512];
  SetExample(stack, ReadLink(Text<64>("/proc/self/map_files/",
                                      Hex{region.start}, '-', Hex{region.end})
                                 .c_str(),
                             path));
}

void Holdings::AddMapping(const DirectMapping& mapping, uint64_t resident) {
  const uint64_t size = mapping.range.size();
  cohorts_.AddBuffer(heap_profile, {mapping.stack, mapping.kind},
                     {mapping.range.start, size, mapping.born_millis},
                     {.bytes = static_cast<double>(resident), .objects = 1});
}

void Holdings::Add(const Resource& resource, uint64_t bytes, uint32_t weight) {
  // A stack beyond the extent came after the snapshot began.
  if (resource.stack >= std::max<RecordId>(stacks_end_, 1)) return;
  cohorts_.Add({resource.stack, resource.kind}, resource.born_millis,
               {.bytes = static_cast<double>(bytes * weight),
                .objects = static_cast<double>(weight)});
  SetExample(resource.stack, resource.path.view());
}

void Holdings::AddThreadStack(AddressRange range, uint64_t resident) {
  // Without it, the thread is counted with no bytes.
  static_cast<void>(thread_stacks_.Append({range, resident}));
}

void Holdings::AddThreads() {
  MappedArray<ThreadStack> sorted;
  if (sorted.Reset(thread_stacks_.size())) {
    for (uint32_t i = 0; i < sorted.size(); ++i) sorted[i] = thread_stacks_[i];
  }
  const std::span<ThreadStack> stacks = sorted.span();
  const auto end_of = [](const ThreadStack& stack) { return stack.range.end; };
  std::ranges::sort(stacks, {}, end_of);
  const auto stack_around = [&](uintptr_t address) {
    const auto found = std::ranges::upper_bound(stacks, address, {}, end_of);
    return found != stacks.end() && found->range.Contains(address)
               ? *found
               : ThreadStack{};
  };
  const auto for_each = [&](auto visit) {
    Resource thread;
    for (RecordId id = kNoRecord;
         !MustStop() && heap_profile.CopyResource(&id, &thread);) {
      if (thread.kind != ResourceKind::kLiveThread) continue;
      visit(thread, StageOfThread(thread), stack_around(thread.key));
    }
  };
  uint64_t ended_size = 0;
  for_each([&](const Resource& thread, LifeStage stage, ThreadStack stack) {
    if (stage == LifeStage::kRunning) {
      Add(thread, stack.resident);
      NameThread(thread);
    }
    if (stage == LifeStage::kEnded) ended_size += stack.range.size();
  });
  if (ended_size <= kStackCacheBytes) return;
  for_each([&](Resource& thread, LifeStage stage, ThreadStack stack) {
    thread.kind = ResourceKind::kUnjoinedThread;
    if (stage == LifeStage::kEnded && !stack.range.empty()) {
      Add(thread, stack.resident);
    }
  });
}

void Holdings::AddRecordedFiles(WorkBudget& budget, FileSet& counted) {
  // By stack, so that one's few files are not lost among another's many.
  SparseArray<RunPicker, 3> pickers;
  const auto goes_on = [] { return !MustStop(); };
  ForEachSharedFile(goes_on, [&](const Resource& file, auto measure) {
    RunPicker* picker = budget.Allows() ? nullptr : pickers.Make(file.stack);
    const uint32_t weight = picker == nullptr ? 1 : picker->Next();
    is_estimate_ |= weight != 1;
    if (const auto bytes = weight == 0 ? std::nullopt : measure()) {
      if (bool* is_counted = counted.Make(file.key)) *is_counted = true;
      Add(file, *bytes, weight);
    }
  });
  pickers.Clear();
}

void Holdings::AddDescriptor(uint64_t descriptor, uint32_t weight,
                             FileSet& counted) {
  const Text<32> link = LinkOf(static_cast<int>(descriptor));
  char buffer[sizeof(Resource::path)];
  const std::string_view path = ReadLink(link.c_str(), buffer);
  if (path.starts_with("socket:")) sockets_ += weight;
  const bool is_memfd = path.starts_with("/memfd:") && !IsJavaHeapFile(path);
  struct stat info;
  if ((!is_memfd && !path.starts_with("/dev/shm/")) ||
      !StatPath(link.c_str(), &info)) {
    return;
  }
  Resource file = {
      .kind = is_memfd ? ResourceKind::kMemfd : ResourceKind::kTmpfsFile,
      .key = KeyOfFile(info),
      .born_millis = BirthOfFile(info),
      .path = decltype(Resource::path)(path)};
  bool* is_counted = counted.Make(file.key);
  if (is_counted == nullptr || std::exchange(*is_counted, true)) return;
  // Another stands for one that is still where it was made.
  if (heap_profile.FillInResource(&file) && BytesInFile(file)) return;
  // A lone file among many sockets stands for no other.
  constexpr uint32_t kFew = 2;
  Add(file, BytesInFile(info),
      weight > 1 && ++picked_files_ > kFew ? weight : 1);
}

// Finds the files that came from elsewhere, or moved to another descriptor.
void Holdings::AddDescriptors(WorkBudget& budget, FileSet& counted) {
  uint64_t next = 0;
  ForEachEntry(File::Open("/proc/self/fd"), [&](const dirent64& entry) {
    const std::string_view name = entry.d_name;
    if (name.starts_with('.')) return true;
    next = LeadingNumber(name);
    AddDescriptor(next++, 1, counted);
    return budget.Allows();
  });
  if (!budget.spent()) return;
  // Even to list the rest would take too long.
  RunPicker picker;
  const uint64_t end = ReadStatus("/proc/self").descriptor_slots;
  for (; next < end && !MustStop(); ++next) {
    const uint32_t weight = picker.Next();
    is_estimate_ |= weight != 1;
    if (weight > 0) AddDescriptor(next, weight, counted);
  }
}

// Orphans, and the children of vfork, have no record.
void Holdings::AddZombies(WorkBudget& budget) {
  if (StageOfChild(0) != LifeStage::kEnded) return;
  uint64_t born_millis = 0, late = 0;
  ForEachEntry(File::Open("/proc"), [&](const dirent64& entry) {
    const std::string_view name = entry.d_name;
    Resource child = {.kind = ResourceKind::kZombie,
                      .key = LeadingNumber(name)};
    if (child.key != 0 &&
        StageOfChild(static_cast<int>(child.key)) == LifeStage::kEnded) {
      if (!heap_profile.FillInResource(&child)) {
        // Neighbours are of like age, which is slow to read.
        constexpr uint64_t kNeighbours = 32;
        if (budget.Allows() || born_millis == 0 || ++late % kNeighbours == 0) {
          born_millis = BirthOfProcess(name);
        }
        child.born_millis = born_millis;
      }
      Add(child, 0);
    }
    return !MustStop();
  });
}

void Holdings::Finish(WorkBudget& budget) {
  AddThreads();
  FileSet counted;
  AddRecordedFiles(budget, counted);
  AddDescriptors(budget, counted);
  counted.Clear();
  AddZombies(budget);
}

}  // namespace heldmem
