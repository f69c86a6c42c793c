#include "allocator/scan/scan.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/host/sandbox.h"
#include "allocator/jvm/ranges.h"
#include "allocator/memory/cgroup.h"
#include "allocator/memory/status.h"
#include "allocator/scan/copy.h"
#include "allocator/scan/freeze.h"
#include "allocator/scan/outside_roots.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/lines.h"

namespace heldmem {
namespace {

using schema::ScanOutcome;

constexpr uint64_t kMebibyte = 1 << 20;

std::atomic<uint32_t> interruptions = 0;  // It orders nothing.

// What the machine and the cgroup can still give.
uint64_t RoomLeft(CgroupReader& reader) {
  const std::optional<CgroupFigures> cgroup = reader.Read(ProcPath("").view());
  uint64_t room = cgroup ? Headroom(*cgroup) : UINT64_MAX;
  ForEachLine(File::Open("/proc/meminfo"), [&](std::string_view line) {
    if (TakeField(line, ":") != "MemAvailable") return true;
    room = std::min(room, LeadingNumber(SkipSpaces(line)) << 10);
    return false;
  });
  return room;
}

std::string_view WhyNoScanHere() {
  if (IsFreezingForbidden()) {
    return "its seccomp filter could kill it for the calls of a scan";
  }
  if (!OnBareThread()) return "no thread could be started";
  if (!KernelTellsResidency()) {
    return "this sandbox does not say which pages are in use";
  }
  if (ThisBackend().shadowed_by != nullptr) {
    return "heldmem does not see its malloc";
  }
  return {};
}

}  // namespace

Scan::Scan() : interruptions_(interruptions) {}

Scan::~Scan() {
  if (findings_ != nullptr) Syscall(SYS_munmap, findings_, findings_size_);
}

bool Scan::MayGoOn() {
  if (interruptions == interruptions_ && !IsStandingAside()) return true;
  return Fail(ScanOutcome::kGivenUp,
              "the program neared its memory limit, or began to exit, exec or "
              "change its rights");
}

bool Scan::StartCopy(const HeapProfile::Extent& extent,
                     uint64_t moment_millis) {
  OutsideRoots outside;
  std::string_view problem = WhyNoScanHere();
  if (problem.empty()) problem = outside.Find();
  if (!problem.empty()) return Fail(ScanOutcome::kNoProof, problem);

  // Each page that the program writes to meanwhile is copied, up to all of
  // them.
  const ProcessStatus status = ReadOwnStatus();
  const uint64_t own =
      status.anonymous != 0 ? status.anonymous : status.resident;
  margin_ = std::clamp(own / 4, 4 * kMebibyte, 64 * kMebibyte);
  constexpr uint64_t kBytesPerSample = 100;
  const uint64_t needed = margin_ + 4 * kMebibyte + own / 28 +
                          status.page_tables + outside.bytes() +
                          kBytesPerSample * extent.blocks_end;
  CgroupReader cgroup;
  uint64_t room = RoomLeft(cgroup);
  if (const uint64_t chosen = ThisHost().settings.limit_bytes) {
    room = std::min(room, chosen - std::min(chosen, own));
  }
  if (room < needed) {
    return Fail(ScanOutcome::kGivenUp, "it needs ", Decimal{needed / kMebibyte},
                " MiB of room under the memory limit, and there are ",
                Decimal{room / kMebibyte}, " MiB");
  }

  findings_size_ = sizeof(ScanFindings) + extent.stacks_end * sizeof(Estimate);
  const int64_t shared =
      Syscall(SYS_mmap, nullptr, findings_size_, PROT_READ | PROT_WRITE,
              MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shared < 0) {
    return Fail(ScanOutcome::kGivenUp, Errno{static_cast<int>(-shared)});
  }
  findings_ = reinterpret_cast<ScanFindings*>(shared);
  findings_->lost = {reinterpret_cast<Estimate*>(findings_ + 1),
                     extent.stacks_end};

  const AddressRange java_heap = ReadJvmRanges().value_or(JvmRanges()).heap;
  if (!MayGoOn()) return false;
  Freeze freeze;
  problem = freeze.Begin();
  if (problem.empty() && freeze.threads().size() == 0) {
    problem = "it has no thread left";
  }
  if (problem.empty() && !outside.Save()) {
    problem = "its shared memory or descriptors changed";
  }
  int64_t copy = 0;
  if (problem.empty()) {
    const CopyOrder order = {ProcessId(),
                             extent,
                             FirstOwnBirthMillis(),
                             moment_millis,
                             freeze.threads(),
                             outside,
                             java_heap,
                             room < needed + own,
                             *findings_};
    // With the writer's descriptors, it keeps none of the program's open.
    copy = Syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
    if (copy == 0) RunCopy(order);
  }
  Syscall(SYS_madvise, findings_, findings_size_, MADV_DONTFORK);
  freeze.End();
  summary_.pause_nanos = freeze.pause_nanos();
  if (!problem.empty()) return Fail(ScanOutcome::kGivenUp, problem);
  if (copy < 0) {
    return Fail(ScanOutcome::kGivenUp, "the process cannot be copied: ",
                Errno{static_cast<int>(-copy)});
  }
  copy_ = static_cast<int>(copy);
  return true;
}

// Returns false if the copy is still there.
bool Scan::TendCopy(ScanProgress progress) {
  constexpr uint64_t kNapMillis = 4, kNewsMillis = 250,
                     kLongestSilenceMillis = 60'000;
  CgroupReader cgroup;
  uint64_t signs = 0, sign_millis = MonotonicMillis(),
           news_millis = sign_millis;
  int status = 0;
  for (uint64_t naps = 0;
       Syscall(SYS_wait4, copy_, &status, __WALL | WNOHANG, nullptr) == 0;
       ++naps) {
    const uint64_t now = MonotonicMillis();
    const uint64_t bytes = findings_->scanned_bytes;
    if (const uint64_t count = bytes + findings_->heartbeat;
        std::exchange(signs, count) != count) {
      sign_millis = now;
    }
    if (!MayGoOn()) return false;
    if (RoomLeft(cgroup) < margin_) {
      return Fail(ScanOutcome::kGivenUp,
                  "too little room was left under the memory limit, as the "
                  "program went on writing");
    }
    if (now > sign_millis + kLongestSilenceMillis) {
      return Fail(ScanOutcome::kGivenUp, "the copy got stuck");
    }
    if (progress.tell != nullptr && now >= news_millis + kNewsMillis) {
      news_millis = now;
      if (!progress.tell(progress.token, bytes)) {
        return Fail(ScanOutcome::kGivenUp, "nobody waits for it");
      }
    }
    Rest(std::min(naps / 4 + 1, kNapMillis));
  }
  if (!findings_->is_whole) {
    Fail(ScanOutcome::kGivenUp,
         !findings_->problem.empty() ? findings_->problem.view()
         : WIFSIGNALED(status)
             ? "the copy was killed, probably for lack of memory"
             : "the copy met memory that it cannot read");
  }
  return true;
}

void Scan::Run(const HeapProfile::Extent& extent, uint64_t moment_millis,
               ScanProgress progress) {
  const uint64_t start = MonotonicMillis();
  if (StartCopy(extent, moment_millis) && !TendCopy(progress)) {
    Syscall(SYS_tgkill, copy_, copy_, SIGKILL);
    Syscall(SYS_wait4, copy_, nullptr, __WALL, nullptr);
  }
  summary_.millis = MonotonicMillis() - start;
}

schema::Scan<schema::Borrowed> Scan::summary() const {
  schema::Scan<schema::Borrowed> summary = summary_;
  summary.problem = problem_.view();
  if (const ScanFindings* found = findings()) {
    summary.scanned_bytes = found->scanned_bytes;
    summary.lacks_bounds = found->lacks_bounds;
  }
  return summary;
}

void InterruptScan() { ++interruptions; }

}  // namespace heldmem
