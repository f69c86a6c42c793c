#include "allocator/memory/resources.h"

#include <signal.h>
#include <sys/wait.h>

#include <atomic>

#include <algorithm>
#include <array>
#include <bit>
#include "allocator/host/host.h"
#include "allocator/memory/regions.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/kernel_copy.h"
#include "platform/libc.h"
#include "platform/loader/control_block.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// These order nothing.
std::atomic<RecordId> last_checked = kNoRecord;
std::atomic<bool> may_ask_about_children = true;

// The bytes in the file at `path`, if it is `file`.
std::optional<uint64_t> BytesAt(const char* path, const Resource& file) {
  struct stat info;
  return StatPath(path, &info, AT_NO_AUTOMOUNT) && KeyOfFile(info) == file.key
             ? std::optional(BytesInFile(info))
             : std::nullopt;
}

// It opens nothing, since the program's descriptors are not ours to use.
bool MayBeThere(const Resource& resource) {
  switch (resource.kind) {
    case ResourceKind::kLiveThread:
      return IsReadable(resource.key);
    case ResourceKind::kZombie:
      return StageOfChild(static_cast<int>(resource.key)) != LifeStage::kGone;
    case ResourceKind::kSystemVSegment:
      return true;  // There are few keys, and each new one replaces the last.
    default:
      return BytesInFile(resource).has_value();
  }
}

bool IsTracking() {
  return JobsAreAllowed() && ThisHost().settings.watch_limit &&
         !BorrowsParentMemory();
}

[[gnu::noinline]] void Track(Resource& resource) {
  RecordResource(resource);
  RecordId position = last_checked.load(std::memory_order_relaxed);
  for (int i = 0; i < 2 && heap_profile.CopyResource(&position, &resource);
       ++i) {
    heap_profile.UpdateResource(resource, MayBeThere(resource));
  }
  last_checked.store(position, std::memory_order_relaxed);
}

void TrackByKey(ResourceKind kind, uint64_t key) {
  Resource resource = {.kind = kind, .key = key};
  Track(resource);
}

[[gnu::noinline]] void TrackFileInMemory(int descriptor) {
  struct stat info;
  if (Syscall(SYS_fstat, descriptor, &info) != 0 || !S_ISREG(info.st_mode) ||
      info.st_size > 0) {
    return;
  }
  char path[sizeof(Resource::path)];
  Resource file = {.descriptor = descriptor, .key = KeyOfFile(info)};
  file.path.Append(ReadLink(LinkOf(descriptor).c_str(), path));
  file.kind = file.path.view().starts_with("/memfd:")
                  ? ResourceKind::kMemfd
                  : ResourceKind::kTmpfsFile;
  if (!file.path.empty() && !IsJavaHeapFile(file.path.view())) Track(file);
}

}  // namespace

void TrackThread(pthread_t thread) {
  if (!IsTracking()) return;
  TrackByKey(ResourceKind::kLiveThread, thread);
}

void TrackChild(int pid) {
  if (IsTracking()) TrackByKey(ResourceKind::kZombie, pid);
}

void TrackSegment(int id) {
  if (IsTracking()) TrackByKey(ResourceKind::kSystemVSegment, KeyOfSegment(id));
}

bool TrackFile(int descriptor) {
  // Only files in memory have seals, and asking never waits for a server.
  constexpr int kGetSeals = 1034;
  const bool in_memory =
      IsTracking() && Syscall(SYS_fcntl, descriptor, kGetSeals) >= 0;
  if (in_memory) TrackFileInMemory(descriptor);
  return in_memory;
}

void StopAskingAboutChildren() { may_ask_about_children = false; }

Text<32> LinkOf(int descriptor) {
  return Text<32>("/proc/self/fd/", Decimal{static_cast<uint64_t>(descriptor)});
}

uint64_t KeyOfFile(const struct stat& file) {
  return file.st_ino ^ uint64_t{file.st_dev} << 40;
}

// The rest of an id counts how often its slot was used.
uint64_t KeyOfSegment(uint64_t id) { return id % (1 << 15); }

std::optional<uint64_t> BytesInFile(const Resource& file) {
  if (file.kind == ResourceKind::kTmpfsFile) {
    if (const auto bytes = BytesAt(file.path.c_str(), file)) return bytes;
  }
  // The name comes first: by now the descriptor may be on a server that hangs.
  char path[sizeof(Resource::path)];
  const Text<32> link = LinkOf(file.descriptor);
  return ReadLink(link.c_str(), path).starts_with(file.path.view())
             ? BytesAt(link.c_str(), file)
             : std::nullopt;
}

LifeStage StageOfChild(int pid) {
  siginfo_t info = {};
  if (!may_ask_about_children ||
      Syscall(SYS_waitid, pid == 0 ? P_ALL : P_PID, pid, &info,
              WEXITED | WNOHANG | WNOWAIT, nullptr) != 0) {
    return LifeStage::kGone;
  }
  return info.si_pid == 0 ? LifeStage::kRunning : LifeStage::kEnded;
}

LifeStage StageOfThread(const Resource& thread) {
  const std::optional<int32_t> id = IdOfThread(thread);
  if (!id) return LifeStage::kGone;
  return *id > 0 ? LifeStage::kRunning : LifeStage::kEnded;
}

std::optional<int32_t> IdOfThread(const Resource& thread) {
  // The block may reach into a second page.
  uintptr_t words[kControlBlockWords];
  const size_t first = std::min<size_t>(
      sizeof words, kSmallestPageSize - thread.key % kSmallestPageSize);
  const iovec pieces[] = {
      {reinterpret_cast<void*>(thread.key), first},
      {reinterpret_cast<void*>(thread.key + first), sizeof words - first}};
  GatherThroughKernel({pieces, first < sizeof words ? 2U : 1U}, words);
  const int32_t id = std::bit_cast<std::array<int32_t, 2 * kControlBlockWords>>(
      words)[ThreadIdIndex()];
  if (ThreadIdIndex() == 0 || id < 0 || !IsControlBlock(words, thread.key)) {
    return std::nullopt;
  }
  return id;
}

}  // namespace heldmem
