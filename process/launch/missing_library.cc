#include "process/launch/missing_library.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string_view>

#include <algorithm>
#include "platform/cpu.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

// What ldd would print. None of its code runs.
std::string TraceLoading(const std::string& library) {
  constexpr size_t kMostBytes = 1 << 16;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const std::vector<std::string> arguments = {"loader", library};
  const std::vector<std::string> environment = {
      "LD_TRACE_LOADED_OBJECTS=1",
      std::string("LD_LIBRARY_PATH=").append(Variable("LD_LIBRARY_PATH"))};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, writer.get(), STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, cpu::kGlibcLoader, &actions, nullptr,
                  ExecArray(arguments).data(), ExecArray(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return "";
  writer = Descriptor();
  std::string output = ReadUpTo(reader, kMostBytes).value_or("");
  waitpid(child, nullptr, 0);
  return output;
}

}  // namespace

std::string MissingDependency(const std::string& library) {
  if (access(cpu::kGlibcLoader, X_OK) != 0) return "glibc";
  const std::string output = TraceLoading(library);
  for (const std::string_view line : Split(output, "\n")) {
    if (line.find(" not found") == std::string_view::npos) continue;
    // "libx.so => not found", or "FILE: libx.so: version `V' not found ...".
    const std::vector<std::string_view> words = Split(line, "\t `':");
    const auto version = std::ranges::find(words, "version");
    if (version > words.begin() && version < words.end() - 1) {
      return std::string(BaseName(version[-1]))
          .append(" with ")
          .append(version[1]);
    }
    return std::string(words[0]);
  }
  return "";
}

}  // namespace heldmem::process
