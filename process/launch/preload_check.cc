#include "process/launch/preload_check.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>
#include "process/launch/path_search.h"
#include "util/file.h"
#include "util/text.h"

// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr)
    __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace heldmem::process {
namespace {

// The kernel's own limits.
constexpr int kMaxInterpreters = 5;
constexpr size_t kMaxInterpreterLine = 256;

// The program that runs the script at `path`, or empty if that is no script.
std::string InterpreterOf(const std::string& path) {
  const std::string head =
      ReadUpTo(OpenRegularFile(path), kMaxInterpreterLine).value_or("");
  if (!head.starts_with("#!")) return "";
  const std::vector<std::string_view> words =
      Split(std::string_view(head).substr(0, head.find('\n')).substr(2), " \t");
  if (words.empty()) return "";
  if (BaseName(words[0]) == "env") {
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i][0] != '-' && words[i].find('=') == std::string_view::npos) {
        return FindInPath(std::string(words[i]), X_OK);
      }
    }
  }
  return std::string(words[0]);
}

// The loader ignores our path in LD_PRELOAD when exec gains privileges.
std::string PrivilegeProblem(const std::string& path) {
  struct stat status{};
  struct statvfs volume{};
  if (stat(path.c_str(), &status) != 0 || statvfs(path.c_str(), &volume) != 0 ||
      (volume.f_flag & ST_NOSUID) != 0) {
    return "";
  }
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) {
    return "is setuid";
  }
  if ((status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0 &&
      status.st_gid != getgid()) {
    return "is setgid";
  }
  if (getuid() != 0 &&
      getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    return "has file capabilities";
  }
  return "";
}

// Empty for a static program.
std::string LoaderOf(Elf* elf) {
  size_t size = 0;
  const char* bytes = elf_rawfile(elf, &size);
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; ++i) {
    if (header.p_type == PT_INTERP && header.p_offset < size) {
      const std::string_view path =
          std::string_view(bytes, size)
              .substr(header.p_offset, header.p_filesz);
      return std::string(path.substr(0, path.find('\0')));
    }
  }
  return "";
}

// The library is built for the same CPU as this program.
bool IsForOurCpu(Elf* elf) {
  const ElfW(Ehdr) & ours = __ehdr_start;
  GElf_Ehdr header;
  return gelf_getehdr(elf, &header) != nullptr &&
         header.e_ident[EI_CLASS] == ours.e_ident[EI_CLASS] &&
         header.e_machine == ours.e_machine;
}

// As in "x86-64".
std::string NameOfOurCpu() {
  const auto* platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  std::string name = platform != nullptr ? platform : "this CPU";
  std::ranges::replace(name, '_', '-');
  return name;
}

// Null if it is no ELF file.
auto OpenElf(const Descriptor& file) {
  elf_version(EV_CURRENT);
  std::unique_ptr<Elf, int (*)(Elf*)> elf(
      file ? elf_begin(file.get(), ELF_C_READ_MMAP, nullptr) : nullptr,
      elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) elf.reset();
  return elf;
}

std::string FormatProblem(const std::string& path) {
  const Descriptor file = OpenRegularFile(path);
  const auto elf = OpenElf(file);
  if (!elf) return "";
  if (!IsForOurCpu(elf.get())) return "is 32-bit, or not for " + NameOfOurCpu();
  // The loader has no loader either, and does preload when run as a command.
  const bool is_loader =
      StartsWithAny(BaseName(path), {"ld-linux", "ld-2.", "ld-musl", "ld.so"});
  return LoaderOf(elf.get()).empty() && !is_loader ? "is statically linked"
                                                   : "";
}

std::string ExecutableOf(const std::string& command) {
  std::string path = FindInPath(command, X_OK);
  for (int depth = 0; depth < kMaxInterpreters; ++depth) {
    std::string interpreter = InterpreterOf(path);
    if (interpreter.empty()) break;
    path = std::move(interpreter);
  }
  return path;
}

}  // namespace

std::optional<std::string> FindPreloadProblem(const std::string& command) {
  const std::string path = ExecutableOf(command);
  std::string problem = FormatProblem(path);
  if (problem.empty()) problem = PrivilegeProblem(path);
  if (problem.empty()) return std::nullopt;
  return path + " " + problem;
}

bool UsesMusl(const std::string& command) {
  const Descriptor file = OpenRegularFile(ExecutableOf(command));
  const auto elf = OpenElf(file);
  return elf && BaseName(LoaderOf(elf.get())).starts_with("ld-musl");
}

}  // namespace heldmem::process
