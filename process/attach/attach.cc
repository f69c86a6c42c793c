#include "process/attach/attach.h"

#include <signal.h>

#include <algorithm>
#include <optional>

#include "process/attach/borrow.h"
#include "process/attach/hotspot.h"
#include "process/attach/inside.h"
#include "process/attach/remote_image.h"
#include "schema/attach.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

// The path of a file whose name starts so, and that the process runs; or empty.
std::string MappedPath(const std::vector<RemoteMapping>& mappings,
                       std::string_view stem) {
  const auto found =
      std::ranges::find_if(mappings, [&](const RemoteMapping& mapping) {
        return mapping.rights.find('x') != std::string::npos &&
               BaseName(mapping.path).starts_with(stem);
      });
  return found == mappings.end() ? "" : found->path;
}

// So that no temporary file is left behind.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved_);
  }
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

 private:
  sigset_t saved_;
};

void RequireDone(const Target& target, int64_t answer) {
  using attach::Answer;
  switch (static_cast<Answer>(answer)) {
    case Answer::kDone:
      return;
    case Answer::kAlreadyAttached:
      throw target.Failure(
          "is being attached to or detached from by another command");
    case Answer::kNotAttached:
      throw target.Failure("is not attached to");
    case Answer::kSetuid:
      throw target.Failure(
          "is a setuid program, which heldmem does not profile");
    case Answer::kSanitizer:
      throw target.Failure("runs under a sanitizer, which has its own malloc");
    case Answer::kOwnMalloc:
      throw target.Failure(
          "has its own malloc compiled in, which heldmem cannot see");
    default:
      throw target.Failure(
          "has loaded another version of heldmem, which did not understand "
          "this one");
  }
}

// Returns why a JVM was not reached by its own mechanism.
std::string GiveOrder(const Target& target, const std::string& order,
                      const AttachOptions& options) {
  const std::vector<RemoteMapping> mappings = ReadMappings(target);
  if (mappings.empty()) throw NoRightToTrace(target);
  if (target.RunningStatus().has_shadow_stack) {
    throw target.Failure(
        "runs with a shadow stack: restart it under the preload instead");
  }
  if (order != attach::kDetach && !options.despite_seccomp) {
    RequireHarmlessSeccomp(target);
  }
  if (!MappedPath(mappings, "libasan").empty() ||
      !MappedPath(mappings, "libtsan").empty()) {
    RequireDone(target, static_cast<int64_t>(attach::Answer::kSanitizer));
  }
  const DeferredSignals deferred;
  std::optional<LibraryInside> library;
  const auto path = [&] {
    const std::string loaded = MappedPath(mappings, attach::kLibraryStem);
    if (loaded.empty() && !library) library.emplace(target, options.library);
    return library ? library->path() : loaded;
  };

  std::string problem;
  if (!MappedPath(mappings, "libjvm.so").empty() &&
      MappedPath(mappings, "libj9vm").empty()) {
    if (const std::optional<int64_t> answer = GiveThroughJvm(
            target, order, path(), options.timeout_millis, problem)) {
      RequireDone(target, *answer);
      return "";
    }
  }
  const RemoteImage image(target);
  Borrower borrower(target, image);
  RequireDone(target, borrower.Give(order, path(), options.timeout_millis));
  return problem;
}

}  // namespace

bool IsAttached(const Target& target) {
  return target.HasPreload() == true &&
         !MappedPath(ReadMappings(target), attach::kLibraryStem).empty();
}

std::string Attach(const Target& target, const AttachOptions& options) {
  if (target.HasPreload() == true) {
    throw target.Failure(IsAttached(target) ? "is attached to already"
                                            : "has the preload already");
  }
  const std::string order =
      std::string(attach::kAttach) + "\n" + Join(options.settings, "\n");
  if (order.size() > attach::kLongestOrder) {
    throw Error("the folder's path is too long: the limit is 900 bytes");
  }
  const std::string problem = GiveOrder(target, order, options);
  return problem.empty() ? ""
                         : "its stacks lack Java frames, since the JVM did not "
                           "load heldmem itself: " +
                               problem;
}

void Detach(const Target& target, const AttachOptions& options) {
  const std::optional<bool> has_preload = target.HasPreload();
  if (has_preload && !IsAttached(target)) {
    target.RunningStatus();  // It may have exited meanwhile.
    throw target.Failure(
        *has_preload ? "was started with the preload, which stays until it ends"
                     : "is not attached to");
  }
  GiveOrder(target, std::string(attach::kDetach), options);
}

}  // namespace heldmem::process
