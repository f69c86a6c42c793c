#include "platform/loader/launch.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "platform/cpu.h"
#include "platform/loader/control_block.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

constinit Launch launch;

void RememberArguments() {
  const auto* loaders_copy =
      static_cast<char***>(FindDefinition("_dl_argv", MainObject()).address);
  // This is also the call that main_stack_top wants before main.
  char** argument = reinterpret_cast<char**>(ThisLibc().main_stack_top()) + 1;
  if (loaders_copy != nullptr) argument = *loaders_copy;
  if (*argument != nullptr) launch.first_argument = *argument;

  // Until libc sets environ, the environment is what follows the arguments.
  while (*argument != nullptr) ++argument;
  launch.environment = environ != nullptr ? environ : argument + 1;
}

// Its vDSO is prelinked to a high address, which Linux's has not been since
// version 3.
bool IsGvisor(uintptr_t vdso) {
  if (vdso == 0) return false;
  const uint64_t headers = reinterpret_cast<const Elf64_Ehdr*>(vdso)->e_phoff;
  utsname system;
  return reinterpret_cast<const Elf64_Phdr*>(vdso + headers)->p_vaddr > vdso &&
         Syscall(SYS_uname, &system) == 0 && system.release[0] > '3';
}

}  // namespace

const Launch& ThisLaunch() { return launch; }

void RememberAttaching(uintptr_t first_break) {
  launch.is_attached = true;
  launch.first_break = PageStart(first_break);
}

void RememberLaunch() {
  const int saved_errno = errno;
  launch.program_headers = getauxval(AT_PHDR);
  launch.program_header_count = getauxval(AT_PHNUM);
  launch.through_loader = getauxval(AT_BASE) == 0;
  launch.secure = getauxval(AT_SECURE) != 0;
  launch.under_gvisor = IsGvisor(getauxval(AT_SYSINFO_EHDR));
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  errno = saved_errno;

  if (!launch.is_attached) launch.first_break = PageStart(Syscall(SYS_brk, 0));
  if (!launch.is_attached || ThreadId() == ProcessId()) {
    launch.main_thread = ThreadPointer();
  }
  RememberArguments();
  LearnControlBlocks();
  const std::string_view name = executed != nullptr ? executed : "";
  const bool names_program = !launch.through_loader && !name.empty() &&
                             !name.starts_with("/proc/") &&
                             !name.starts_with("/dev/fd/");
  launch.name = names_program ? name : launch.first_argument;
}

}  // namespace heldmem
