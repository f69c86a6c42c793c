// Spells a Java method's name as people write it, without allocating.

#ifndef HELDMEM_UNWIND_JAVA_METHOD_NAME_H_
#define HELDMEM_UNWIND_JAVA_METHOD_NAME_H_

#include <string_view>

#include "base/text.h"

namespace heldmem {

using MethodName = Text<1024>;

// "java.util.zip.Inflater.inflate", from "java/util/zip/Inflater" and
// "inflate". A hidden class loses the address that the JVM appends to its name.
// With `without_numbers`, each number in the class's name becomes '#', be it
// decimal, a hash in hex or a UUID.
MethodName JavaMethodName(std::string_view class_name, std::string_view method,
                          bool without_numbers);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_METHOD_NAME_H_
