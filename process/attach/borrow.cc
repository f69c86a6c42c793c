#include "process/attach/borrow.h"

#include <dlfcn.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "base/seccomp.h"
#include "process/attach/stopped_thread.h"
#include "schema/attach.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

using cpu::BorrowedThread;

constexpr char kRestart[] = ": restart it under the preload instead";

std::string ThreadFolder(const Target& target, pid_t thread) {
  return std::to_string(target.pid()) + "/task/" + std::to_string(thread);
}

// Those that wait idly come first, and then those that run. Stopping one in any
// other system call could make that return early.
std::vector<pid_t> Candidates(const Target& target) {
  constexpr size_t kEnough = 8;
  std::vector<pid_t> idle, running, parents;
  for (const std::string& name :
       ListFolder("/proc/" + std::to_string(target.pid()) + "/task")) {
    const pid_t id = ParsePid(name).value_or(0);
    const std::string text = ReadProc(ThreadFolder(target, id) + "/syscall");
    const std::vector<std::string_view> words = Split(text, " \n");
    const auto argument = [&](size_t i) {
      return ParseNumber(words[i].substr(2), 16).value_or(0);
    };
    if (words.size() < 4) {
      running.push_back(id);
    } else if (BorrowedThread::IsIdleWait(
                   static_cast<int64_t>(
                       ParseNumber(words[0]).value_or(UINT64_MAX)),
                   argument(2), argument(3)) &&
               ReadProc(ThreadFolder(target, id) + "/comm") !=
                   "jemalloc_bg_thd\n") {
      // If a child ends while its parent is traced, another thread is woken.
      const uint64_t call = ParseNumber(words[0]).value_or(0);
      (call == SYS_wait4 || call == SYS_waitid ? parents : idle).push_back(id);
    }
    if (idle.size() == kEnough * kEnough) break;
  }
  running.resize(std::min(running.size(), kEnough));
  idle.insert(idle.end(), running.begin(), running.end());
  idle.insert(idle.end(), parents.begin(), parents.end());
  return idle;
}

// Nothing unless we have CAP_SYS_ADMIN, and no filter of our own.
std::optional<std::vector<std::vector<sock_filter>>> ReadFilters(pid_t thread) {
  constexpr auto kGetFilter = static_cast<__ptrace_request>(0x420c);
  std::vector<std::vector<sock_filter>> filters;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const StoppedThread stopped(thread);
    if (!stopped.state()) continue;
    for (int64_t size = 0;
         (size = ptrace(kGetFilter, thread, filters.size(), 0)) > 0;) {
      filters.emplace_back(size);
      ptrace(kGetFilter, thread, filters.size() - 1, filters.back().data());
    }
    if (errno == ENOENT) return filters;
    break;
  }
  return std::nullopt;
}

}  // namespace

void RequireHarmlessSeccomp(const Target& target) {
  const ProcessStatus status = target.RunningStatus(), own = ReadStatus("self");
  if (status.seccomp_mode == 0) return;
  // A container's runtime gives all its processes one, which only refuses
  // calls.
  if (own.seccomp_mode == status.seccomp_mode && own.seccomp_filters &&
      own.seccomp_filters == status.seccomp_filters &&
      IsSameFile("/proc/self/ns/mnt", target.ProcPath("ns/mnt"))) {
    return;
  }
  std::optional<std::vector<std::vector<sock_filter>>> filters;
  const std::vector<pid_t> threads = Candidates(target);
  AsTracer([&] {
    filters = ReadFilters(threads.empty() ? target.pid() : threads.front());
  });
  if (!filters) {
    throw target.Failure(
        "has a seccomp filter that could kill it, and that only root outside "
        "any filter can read: "
        "attach as that, or give --despite-seccomp if the filter only refuses "
        "calls, as Docker's does");
  }
  if (std::ranges::any_of(*filters, [](const std::vector<sock_filter>& filter) {
        const FilterThreat threat = ThreatOf(filter);
        return threat.to_attaching || threat.to_jobs || threat.to_replies ||
               threat.to_scans || threat.to_children;
      })) {
    throw target.Failure(std::string("has a seccomp filter that could kill it "
                                     "for heldmem's system calls") +
                         kRestart);
  }
}

Borrower::Borrower(const Target& target, const RemoteImage& image)
    : target_(target), image_(image) {
  if (target.RunningStatus().tracer != 0) throw NoRightToTrace(target);
  const std::optional<RemoteObject> program =
      image.ObjectAt(image.Auxiliary(AT_PHDR));
  const std::optional<RemoteObject> libc =
      image.FindObject({"libc.so.6", "libc-2."});
  if (!libc || !program) {
    throw target.Failure(
        "does not run on a 64-bit glibc that is linked dynamically: a static, "
        "musl or 32-bit program cannot be attached to");
  }
  if (!BorrowedThread::IsSupported()) {
    throw target.Failure(
        std::string("runs on a CPU that heldmem cannot attach on") + kRestart);
  }
  // The program may be the loader, which has had a malloc of its own.
  if (image.FindSymbol(*program, "malloc") &&
      !image.FindSymbol(*program, "_rtld_global")) {
    throw target.Failure(
        "has its own malloc compiled in, which heldmem cannot see");
  }
  const auto address_of = [&](std::string_view name) {
    const std::optional<Elf64_Sym> symbol = image.FindSymbol(*libc, name);
    return symbol ? libc->bias + symbol->st_value : 0;
  };
  call_ = {.errno_location = address_of("__errno_location"),
           .dlerror_offset = 0,
           .dlopen = address_of("dlopen"),
           .dlerror = address_of("dlerror"),
           .dlopen_flags = RTLD_NOW,
           .receipt = 0,
           .nonce = std::random_device()() | uint64_t{1} << 32,
           .caught_signals = 0,
           .path = 0,
           .argument = 0};
  if (const uintptr_t result = address_of("__libc_dlerror_result")) {
    call_.dlerror_offset = static_cast<intptr_t>(result - address_of("errno"));
  }
  if (call_.dlopen == 0) {  // Before glibc 2.34.
    constexpr uint64_t kAsDlopen = 0x80000000;
    call_.dlopen = address_of("__libc_dlopen_mode");
    call_.dlopen_flags |= kAsDlopen;
  }

  loader_ = image.FindObject({"ld-linux", "ld-2."});
  for (const std::optional<RemoteObject>& lasting : {libc, loader_, program}) {
    if (!lasting) continue;
    if (code_ == 0) {
      code_ =
          RemoteImage::SlackOf(*lasting, PF_X, BorrowedThread::Code().size());
    }
    // The loader allocates from its own.
    if (call_.receipt == 0 && (!loader_ || lasting->start != loader_->start)) {
      call_.receipt =
          RemoteImage::SlackOf(*lasting, PF_W, sizeof(cpu::CallReceipt));
    }
  }
  if (code_ == 0 || call_.receipt == 0 || call_.dlopen == 0 ||
      call_.errno_location == 0) {
    throw target.Failure(
        std::string("has a libc that heldmem cannot attach through") +
        kRestart);
  }
  own_ = image.FindObject({attach::kLibraryStem});
  for (const std::optional<RemoteObject>& object :
       {libc, loader_, own_, image.FindObject({"libpthread"}),
        image.FindObject({"libdl.", "libdl-"}), image.FindObject({"[vdso]"})}) {
    if (object) locking_.push_back(*object);
  }
  for (const RemoteMapping& mapping : image.mappings()) {
    if (mapping.rights.find('x') == std::string::npos) continue;
    const std::optional<RemoteObject> object =
        image.ObjectAt(mapping.range.start);
    if (object && (image.FindSymbol(*object, "malloc") ||
                   image.FindSymbol(*object, "mi_malloc"))) {
      locking_.push_back(*object);
    }
  }
}

bool Borrower::IsInLockingCode(uintptr_t pc) const {
  return std::ranges::any_of(
      locking_, [&](const RemoteObject& object) { return object.Runs(pc); });
}

// A handler may have interrupted malloc. Its frame may also be one that is long
// over, left in a variable that was never written; the mask then mostly tells.
bool Borrower::MayBeInHandler(pid_t thread, const BorrowedThread& stopped,
                              AddressRange stack, bool is_strict) const {
  constexpr size_t kDeepest = 256 << 10, kLargestFrame = 16 << 10;
  const uintptr_t start = stopped.sp() & ~uintptr_t{7};
  const std::string bytes =
      image_.Read(start, std::min(stack.end - start, kDeepest));
  for (size_t at = 0; at + cpu::kSignalFrameBytes <= bytes.size();
       at += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    memcpy(&word, &bytes[at], sizeof word);
    if (!IsInLockingCode(word)) continue;
    const cpu::SignalFrame frame =
        cpu::ReadSignalFrame(std::string_view(bytes).substr(at));
    if (frame.sp - (start + at) < kLargestFrame && IsInLockingCode(frame.pc) &&
        image_.Read(word, cpu::kSignalReturn.size()) == cpu::kSignalReturn &&
        (is_strict ||
         frame.mask !=
             ReadStatus(ThreadFolder(target_, thread)).blocked_signals)) {
      return true;
    }
  }
  return false;
}

bool Borrower::IsSafe(pid_t thread, const BorrowedThread& stopped,
                      bool is_strict) const {
  const int64_t call = stopped.CutCall();
  const bool is_idle = BorrowedThread::IsIdleWait(call, stopped.Argument(1),
                                                  stopped.Argument(2));
  const bool is_ours = own_ && own_->Runs(stopped.pc());
  if (is_ours || (loader_ && loader_->Runs(stopped.pc())) ||
      (!is_idle && IsInLockingCode(stopped.pc()))) {
    return false;
  }
  // The stack of a coroutine or of a handler may be small.
  constexpr uint64_t kLeastRoom = 96 << 10, kFrameBytes = 8 << 10;
  const auto stack = std::ranges::find_if(
      image_.mappings(), [&](const RemoteMapping& mapping) {
        return mapping.range.Contains(stopped.sp());
      });
  if (stack == image_.mappings().end()) return false;
  const bool grows = stack->path == "[stack]";
  return (grows || stack->range.Contains(stopped.thread_pointer())) &&
         stopped.sp() - stack->range.start >=
             (grows ? kFrameBytes : kLeastRoom) &&
         !MayBeInHandler(thread, stopped, stack->range, is_strict);
}

bool Borrower::TryThread(pid_t thread, const std::string& order,
                         const std::string& path, bool is_strict) const {
  cpu::LibraryCall call = call_;
  const ProcessStatus status = target_.RunningStatus();
  call.caught_signals = status.caught_signals.value_or(0);
  const StoppedThread stopped(thread);
  // So it is for one that is ending, or that we hold already.
  if (stopped.error() == EPERM &&
      ReadStatus(ThreadFolder(target_, thread)).state != 'Z' &&
      thread == target_.pid() &&
      status.tracer != static_cast<pid_t>(syscall(SYS_gettid))) {
    throw NoRightToTrace(target_);
  }
  if (stopped.error() == ENOSYS || stopped.error() == EACCES) {
    throw NoRightToTrace(target_);
  }
  std::optional<BorrowedThread> state = stopped.state();
  if (!state || !IsSafe(thread, *state, is_strict)) return false;
  const std::string wait =
      state->CutCall() < 0
          ? ""
          : ReadProc(ThreadFolder(target_, thread) + "/syscall");
  const std::string frame =
      state->Frame(code_, call, path, order + '\0' + wait);
  // The first fails if the process has started another program since we looked.
  const std::string_view code = BorrowedThread::Code();
  if (!image_.Write(state->sp(), frame) ||
      (image_.Read(code_, code.size()) != code && !image_.Write(code_, code)) ||
      !stopped.SetRegisters(*state)) {
    throw target_.Failure(
        "has started another program, or does not let its memory be written");
  }
  return true;
}

void Borrower::Send(const std::string& order, const std::string& path,
                    int64_t timeout_millis) const {
  constexpr int64_t kStrictMillis = 300, kLongestMillis = 5000;
  const int64_t start = NowMillis();
  std::minstd_rand random(call_.nonce);
  while (NowMillis() < start + std::min(timeout_millis, kLongestMillis)) {
    for (const pid_t thread : Candidates(target_)) {
      if (TryThread(thread, order, path, NowMillis() < start + kStrictMillis)) {
        return;
      }
    }
    usleep(100 + random() % 400);
  }
  throw target_.Failure(
      "offered no safe moment: its threads stayed inside libc, a signal "
      "handler or a system call that must not be "
      "interrupted. Nothing was changed; try again");
}

int64_t Borrower::Give(const std::string& order, const std::string& path,
                       int64_t timeout_millis) {
  // Its soname finds it though the file is gone, and waits if it is still
  // loading.
  AsTracer([&] {
    Send(order, own_ ? std::string(attach::kLibraryStem) + ".so" : path,
         timeout_millis);
  });
  for (const int64_t deadline = NowMillis() + timeout_millis;
       NowMillis() < deadline; usleep(200)) {
    std::optional<cpu::CallReceipt> receipt =
        image_.Read<cpu::CallReceipt>(call_.receipt);
    if (!receipt) {
      throw target_.Failure("has exited, or started another program");
    }
    if (receipt->nonce != call_.nonce) continue;
    receipt = image_.Read<cpu::CallReceipt>(call_.receipt).value_or(*receipt);
    image_.Write(call_.receipt, std::string(sizeof *receipt, '\0'));
    if (receipt->result != -1) return receipt->result;
    throw target_.Failure(
        "could not load " + path + ": " +
        std::string(receipt->error,
                    strnlen(receipt->error, sizeof receipt->error)));
  }
  throw target_.Failure(
      "did not finish within " + FormatDuration(timeout_millis) +
      ": it waits for the loader's lock, and will do so later");
}

}  // namespace heldmem::process
