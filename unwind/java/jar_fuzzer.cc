// Whatever a jar holds, reading it stays within its buffers and comes to an
// end, and reading it again gives the same names.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_file.h"
#include "unwind/java/jar.h"

namespace heldmem {
namespace {

std::vector<std::string> NamesIn(Jar& jar) {
  std::vector<std::string> names;
  while (const std::optional<std::string_view> name = jar.NextName()) {
    names.emplace_back(*name);
  }
  return names;
}

void Exercise(std::string_view input) {
  const File file = FileHolding(input);
  std::vector<char> buffer(Jar::kBufferBytes);
  Jar jar(file, std::span(buffer).first<Jar::kBufferBytes>());
  const std::vector<std::string> names = NamesIn(jar);
  for (const size_t size : {16, 4096}) {
    std::vector<char> room(size);
    const std::string value(AttributeOf(jar.ReadManifest(room), "Class-Path"));
    if (value.size() > size || value.find('\n') != std::string::npos) {
      std::abort();
    }
  }
  jar.Rewind();
  if (NamesIn(jar) != names) std::abort();
}

}  // namespace
}  // namespace heldmem

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
