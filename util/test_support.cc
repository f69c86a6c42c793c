#include "util/test_support.h"
#include <fcntl.h>
#include <cstdint>
#include <cstdlib>
#include "util/file.h"
#include "util/text.h"

namespace heldmem::inline util {

std::string ScratchFolder() {
  const std::string_view parent = Variable("TEST_TMPDIR");
  std::string path = std::string(parent.empty() ? "/tmp" : parent) + "/XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw SystemError(path);
  return RealPath(path).value();
}

void WriteFile(const std::string& path, std::string_view bytes, int mode) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file || !WriteAll(file.get(), bytes)) throw SystemError(path);
}

std::string ReadFile(const std::string& path) {
  return ReadUpTo(OpenRegularFile(path), SIZE_MAX).value();
}

}  // namespace heldmem::inline util
