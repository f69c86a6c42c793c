// Which jar or folder each Java package came from, so that a report can tell
// the user's methods from a library's.
//
// The JVM keeps that in its heap, where objects move. So the jars that it is
// started with are listed once, and the class files that it opens are noted.

#ifndef HELDMEM_UNWIND_JAVA_CLASS_ORIGINS_H_
#define HELDMEM_UNWIND_JAVA_CLASS_ORIGINS_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace heldmem {

// In the order of the snapshot schema.
enum class ClassOrigin : uint8_t {
  kOther,
  kDependency,
  kMainJar,
  kMainFolder,
  kApplication
};

// What the launcher tells the JVM. Each may be empty.
struct JavaLaunch {
  // "MAIN ARGUMENT...", where MAIN is a class, a jar or MODULE[/CLASS].
  std::string_view command;
  std::string_view class_path;
  std::string_view module_path;
  bool runs_module = false;

  void TakeOption(std::string_view option);
};

// Nothing here locks, and any thread may call anything.
class ClassOrigins {
 public:
  // Called once.
  void Learn(const JavaLaunch& launch);
  // For any file that the JVM has opened.
  void NoticeFile(std::string_view path);

  // `method` is as in "java.util.List.add".
  ClassOrigin OfMethod(std::string_view method) const;

  // These are empty and 0 until Learn has returned.
  std::string_view main_package() const {
    return learnt_ ? main_package_.view() : "";
  }
  uint32_t path_jars() const { return learnt_ ? path_jars_ : 0; }

 private:
  class PathReader;

  void Add(std::string_view package, ClassOrigin origin);

  // Each is 0, or the top of a package's hash and its origin. They order
  // nothing. A package that finds no room has no origin.
  std::atomic<uint32_t> packages_[1 << 15] = {};

  // The hash of the main class's folder, with its length in the low 16 bits. It
  // orders nothing.
  std::atomic<uint64_t> main_folder_ = 0;

  std::atomic<bool> learnt_ = false;  // Publishes the next three.
  Text<512> main_entry_;  // The main class's name in a jar starts with this.
  Text<256> main_package_;
  uint32_t path_jars_ = 0;
};

[[gnu::visibility("hidden")]] extern constinit ClassOrigins class_origins;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_CLASS_ORIGINS_H_
