// For tests and fuzzers of code that reads files.

#ifndef HELDMEM_BASE_MEMORY_FILE_H_
#define HELDMEM_BASE_MEMORY_FILE_H_

#include <cstdlib>
#include <string_view>

#include "base/file.h"
#include "platform/cpu.h"
#include "platform/syscall.h"

namespace heldmem {

inline File FileHolding(std::string_view contents) {
  File file(Syscall(cpu::kSysMemfdCreate, "test", 0));
  if (!file || file.Write(contents) != 0) std::abort();
  return file;
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_MEMORY_FILE_H_
