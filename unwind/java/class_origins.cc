#include "unwind/java/class_origins.h"

#include <algorithm>
#include <optional>

#include "base/entries.h"
#include "base/file.h"
#include "base/hash_index.h"
#include "base/pages.h"
#include "unwind/java/jar.h"

namespace heldmem {
namespace {

constexpr uint32_t kOriginMask = 7;
constexpr uint32_t kMostProbes = 16;
constexpr size_t kNone = std::string_view::npos;

// Dots and slashes count alike.
uint64_t HashOfPackage(std::string_view package) {
  uint64_t hash = 1;
  for (const char c : package) {
    hash = SpreadBits(hash ^ static_cast<uint8_t>(c == '/' ? '.' : c));
    hash ^= hash >> 32;
  }
  return SpreadBits(hash);
}

uint32_t TagOf(uint64_t hash) { return hash >> 32 & ~kOriginMask; }

// Empty if there is no `mark`.
std::string_view BeforeLast(std::string_view text, char mark) {
  const size_t end = text.rfind(mark);
  return Prefix(text, end == kNone ? 0 : end);
}

// The package of a class file that belongs to a web or Spring Boot application.
std::optional<std::string_view> PackageInApplication(std::string_view path) {
  for (const std::string_view root :
       {"WEB-INF/classes/", "BOOT-INF/classes/"}) {
    if (const size_t at = path.rfind(root); at != kNone) {
      path.remove_prefix(at + root.size());
      return BeforeLast(path, '/');
    }
  }
  return std::nullopt;
}

}  // namespace

constinit ClassOrigins class_origins;

void JavaLaunch::TakeOption(std::string_view option) {
  const std::string_view name = TakeField(option, "=");
  if (name == "-Dsun.java.command") command = option;
  if (name == "-Djava.class.path") class_path = option;
  if (name == "--module-path") module_path = option;
  if (name == "-Djdk.module.main") runs_module = true;
}

// Lists the jars of a path, and finds the one that has the main class.
class ClassOrigins::PathReader {
 public:
  explicit PathReader(ClassOrigins& origins) : origins_(origins) {}

  void Read(const JavaLaunch& launch) {
    if (!scratch_.Reset(1)) return;
    std::string_view command = launch.command;
    const std::string_view jar = launch.class_path;
    if (!jar.empty() && command.starts_with(jar) &&
        (command.size() == jar.size() || command[jar.size()] == ' ')) {
      return ReadJar(jar, Role::kRun);
    }
    std::string_view main = TakeField(command, " ");
    const std::string_view module =
        launch.runs_module ? TakeField(main, "/") : "";
    // By convention a module is named after its first package.
    main.empty() ? SetMain(module, "/") : SetMain(main, ".class");
    for (std::string_view rest = launch.module_path; !rest.empty();) {
      const std::string_view part = TakeField(rest, ":");
      ReadJar(part, Role::kListed);
      ForEachEntry(File::Open(Path(part).c_str(), O_RDONLY | O_DIRECTORY),
                   [&](const dirent64& entry) {
                     const std::string_view name = entry.d_name;
                     if (!name.ends_with(".jar")) return;
                     ReadJar(Path(part, '/', name).view(), Role::kListed);
                   });
    }
    for (std::string_view rest = launch.class_path; !rest.empty();) {
      ReadJar(TakeField(rest, ":"), Role::kListed);
    }
  }

 private:
  // By -jar, by an option, or by another jar's Class-Path.
  enum class Role : uint8_t { kRun, kListed, kReferred };

  struct Scratch {
    char jar[Jar::kBufferBytes];
    char manifest[size_t{128} << 10];
  };

  // Bounds the delay to the JVM's start.
  static constexpr int kMostEntries = 1'000'000;

  void SetMain(std::string_view name, std::string_view ending) {
    if (name.empty()) return;
    for (const char c : name) main_entry_.Append(c == '.' ? '/' : c);
    main_entry_.Append(ending);
    for (const char c : BeforeLast(main_entry_.view(), '/')) {
      origins_.main_package_.Append(c == '/' ? '.' : c);
    }
  }

  // Returns whether the jar has the main class.
  bool AddPackages(Jar& jar, ClassOrigin origin) {
    bool has_main = false, has_classes = false;
    Text<256> last;
    while (entries_left_-- > 0) {
      const std::optional<std::string_view> name = jar.NextName();
      if (!name) break;
      if (!name->ends_with(".class")) continue;
      has_main |= !main_entry_.empty() && name->starts_with(main_entry_.view());
      const std::string_view package = BeforeLast(*name, '/');
      if (std::exchange(has_classes, true) && package == last.view()) continue;
      last = Text<256>(package);
      const std::optional<std::string_view> inner = PackageInApplication(*name);
      origins_.Add(inner.value_or(package),
                   inner ? ClassOrigin::kApplication : origin);
    }
    const bool is_main =
        origin == ClassOrigin::kMainJar || (has_main && !found_main_);
    origins_.path_jars_ += has_classes && !is_main;
    found_main_ |= is_main;
    return is_main;
  }

  void ReadJar(std::string_view path, Role role) {
    const File file = File::Open(Path(path).c_str(), O_RDONLY | O_NONBLOCK);
    Jar jar(file, scratch_[0].jar);
    if (role == Role::kRun || AddPackages(jar, ClassOrigin::kDependency)) {
      jar.Rewind();
      AddPackages(jar, ClassOrigin::kMainJar);
    } else {
      return;
    }
    if (role == Role::kReferred) return;
    const std::string_view manifest = jar.ReadManifest(scratch_[0].manifest);
    if (role == Role::kRun) {
      SetMain(AttributeOf(manifest, "Main-Class"), ".class");
    }
    const std::string_view folder = Prefix(path, path.rfind('/') + 1);
    for (std::string_view rest = AttributeOf(manifest, "Class-Path");
         !rest.empty();) {
      std::string_view url = TakeField(rest, " ");
      if (url.starts_with("file:")) TakeField(url, ":");
      ReadJar(Path(url.starts_with('/') ? "" : folder, url).view(),
              Role::kReferred);
    }
  }

  ClassOrigins& origins_;
  MappedArray<Scratch> scratch_;
  Text<512>& main_entry_ = origins_.main_entry_;
  bool found_main_ = false;
  int entries_left_ = kMostEntries;
};

void ClassOrigins::Learn(const JavaLaunch& launch) {
  PathReader(*this).Read(launch);
  learnt_ = true;
}

void ClassOrigins::NoticeFile(std::string_view path) {
  if (!path.ends_with(".class")) return;
  if (const std::optional<std::string_view> package =
          PackageInApplication(path)) {
    return Add(*package, ClassOrigin::kApplication);
  }
  const auto mark_of = [&](size_t length) {
    return HashOfPackage(Prefix(path, length)) << 16 | length;
  };
  if (learnt_ && !main_entry_.empty() && path.ends_with(main_entry_.view())) {
    uint64_t none = 0;
    main_folder_.compare_exchange_strong(
        none, mark_of(path.size() - main_entry_.view().size()));
  }
  const uint64_t folder = main_folder_;
  if (const size_t length = folder & 0xffff;
      folder != 0 && folder == mark_of(length)) {
    path.remove_prefix(std::min(length, path.size()));
    return Add(BeforeLast(path, '/'), ClassOrigin::kMainFolder);
  }
  // The package may start at any folder.
  for (std::string_view rest = BeforeLast(path, '/'); !rest.empty();
       TakeField(rest, "/")) {
    Add(rest, ClassOrigin::kDependency);
  }
}

void ClassOrigins::Add(std::string_view package, ClassOrigin origin) {
  const uint64_t hash = HashOfPackage(package);
  const uint32_t entry = TagOf(hash) | static_cast<uint32_t>(origin);
  for (uint32_t i = 0; i < kMostProbes; ++i) {
    auto& slot = packages_[((hash >> 16) + i) % std::size(packages_)];
    uint32_t seen = slot.load(std::memory_order_relaxed);
    while (seen == 0 || (seen & ~kOriginMask) == TagOf(hash)) {
      if (seen >= entry ||
          slot.compare_exchange_weak(seen, entry, std::memory_order_relaxed)) {
        return;
      }
    }
  }
}

ClassOrigin ClassOrigins::OfMethod(std::string_view method) const {
  const uint64_t hash = HashOfPackage(BeforeLast(BeforeLast(method, '.'), '.'));
  for (uint32_t i = 0; i < kMostProbes; ++i) {
    const uint32_t seen =
        packages_[((hash >> 16) + i) % std::size(packages_)].load(
            std::memory_order_relaxed);
    if (seen == 0 || (seen & ~kOriginMask) == TagOf(hash)) {
      return static_cast<ClassOrigin>(seen & kOriginMask);
    }
  }
  return ClassOrigin::kOther;
}

}  // namespace heldmem
