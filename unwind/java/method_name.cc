#include "unwind/java/method_name.h"

namespace heldmem {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

MethodName JavaMethodName(std::string_view class_signature,
                          std::string_view method, bool without_numbers) {
  if (class_signature.starts_with('L')) class_signature.remove_prefix(1);
  // The address follows a dot from JDK 15, and a slash before.
  std::string_view path = TakeField(class_signature, ".;");
  const size_t last = path.rfind('/');
  if (last != std::string_view::npos && last + 1 < path.size() &&
      IsDigit(path[last + 1])) {
    path = Prefix(path, last);
  }

  MethodName name;
  const size_t class_start = path.rfind('/') + 1;
  for (size_t i = 0; i < path.size(); ++i) {
    if (!without_numbers || i < class_start || !IsDigit(path[i])) {
      name.Append(path[i] == '/' ? '.' : path[i]);
    } else if (!name.view().ends_with('#')) {
      name.Append('#');
    }
  }
  // Generated classes can have names of any length.
  constexpr size_t kLongestClass = 768;
  name.Truncate(kLongestClass);
  return name.Append('.', method);
}

}  // namespace heldmem
