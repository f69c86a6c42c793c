#include "reports/analysis/authorship.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "reports/analysis/linked_allocator.h"
#include "reports/analysis/method.h"
#include "reports/symbols/names.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Its functions run other people's code, so they answer for nothing.
bool IsRuntimeFile(std::string_view file) {
  if (file.starts_with("lib")) file.remove_prefix(3);
  file = file.substr(0, file.find(".so"));
  return IsAny(file.substr(0, file.find_last_not_of(".-0123456789") + 1),
               {"python", "pypy", "ruby", "perl", "php", "node", "nodejs",
                "lua", "luajit", "jvm", "jli", "java", "coreclr", "beam.smp"});
}

// These are libraries wherever they lie, and however they were loaded.
bool IsWellKnownLibrary(std::string_view file) {
  return StartsWithAny(
      file,
      {"libc.so", "libc-", "ld-", "libpthread", "libdl.", "libstdc++", "libc++",
       "libgcc_s", "libz.", "libzstd", "libsqlite", "libssl", "libcrypto",
       "libcurl", "libxml2", "libglib", "libmimalloc", "libjemalloc"});
}

bool IsInstalledLibrary(std::string_view path) {
  std::string_view folder = path.substr(0, path.rfind('/'));
  if (folder.ends_with("-linux-gnu") || folder.ends_with("-linux-musl")) {
    folder = folder.substr(0, folder.rfind('/'));
  }
  return IsAny(folder, {"/lib", "/lib64", "/usr/lib", "/usr/lib64",
                        "/usr/local/lib", "/usr/local/lib64"});
}

// A library that was compiled into another file, by its names or its sources.
std::string_view LinkedInLibrary(const Frame& frame) {
  const std::string_view name = frame.name;
  for (const std::string_view prefix :
       {"sqlite3", "ZSTD_", "CRYPTO_", "boost::", "absl::", "folly::",
        "nlohmann::", "google::protobuf::", "rocksdb::", "leveldb::"}) {
    if (name.starts_with(prefix)) return prefix;
  }
  if (IsAny(name, {"inflate", "deflate", "updatewindow", "zcalloc"}) ||
      StartsWithAny(name, {"inflateInit", "deflateInit"})) {
    return "zlib";
  }
  if (BaseName(frame.file) == "sqlite3.c") return "sqlite3";
  for (const std::string_view folder :
       {"/usr/include/", "/third_party/", "/third-party/", "/vendor/",
        "/_deps/", "/.cargo/registry/"}) {
    if (frame.file.find(folder) != std::string_view::npos) return folder;
  }
  return "";
}

// Whether a Rust type or trait is a primitive, a parameter, or std's.
bool IsOfRustItself(std::string_view path) {
  path.remove_prefix(std::min(path.find_first_not_of("<&*[("), path.size()));
  for (const std::string_view word : {"mut ", "const ", "dyn "}) {
    if (path.starts_with(word)) return IsOfRustItself(path.substr(word.size()));
  }
  const size_t end = std::min(path.find_first_of(":<>]; "), path.size());
  return !path.substr(end).starts_with("::") ||
         IsAny(path.substr(0, end),
               {"alloc", "core", "std", "hashbrown", "__rustc"});
}

// C++ may have namespaces of those names, so the symbol or the file must tell.
void FindRustRole(Frame& frame) {
  if (IsRustSymbol(frame.symbol) && frame.name != frame.symbol) {
    const auto [type, trait] = RustImplOf(frame.name);
    frame.role = IsOfRustItself(type) && IsOfRustItself(trait)
                     ? FrameRole::kStandardLibrary
                     : FrameRole::kCaller;
    frame.passes_on |= trait.ends_with("::GlobalAlloc");
  } else if (StartsWithAny(frame.file, {"/rustc/", "/rust/deps/"}) &&
             frame.inlined) {
    frame.role = FrameRole::kStandardLibrary;
  }
}

void FindPythonAuthor(Frame& frame) {
  // Before 3.12 these have frames, which their function's line tells as well.
  const std::string_view last = frame.name.substr(frame.name.rfind('.') + 1);
  frame.passes_on |= IsAny(last, {"<listcomp>", "<dictcomp>", "<setcomp>"});
  // A program may be installed as a package too. These never are the program.
  if (frame.role == FrameRole::kLibraryMethod &&
      !ContainsAny(
          frame.file,
          {"-packages/numpy/", "-packages/pandas/", "-packages/pyarrow/",
           "-packages/scipy/", "-packages/sklearn/", "-packages/torch/",
           "-packages/polars/", "-packages/PIL/", "-packages/pydantic/",
           "-packages/sqlalchemy/", "-packages/google/protobuf/"})) {
    frame.author = Author::kPrivateLibrary;
  }
}

void FindNativeAuthor(const Snapshot& snapshot, const Mapping* mapping,
                      Frame& frame) {
  const std::string_view file = BaseName(frame.module);
  const bool is_executable = mapping == snapshot.mappings.data();
  // A plug-in is called by a host that knows nothing of it.
  const bool is_library =
      mapping != nullptr && !is_executable &&
      (IsWellKnownLibrary(file) ||
       (file.starts_with("lib") &&
        (!mapping->opened_later || IsInstalledLibrary(frame.module))));
  const bool is_runtime = IsRuntimeFile(file);
  frame.library = is_library && !is_runtime ? file : LinkedInLibrary(frame);
  if (frame.library.empty()) {
    frame.author = is_runtime ? Author::kRuntime : Author::kProgram;
  } else if (is_library && !is_runtime && !IsWellKnownLibrary(file) &&
             !IsInstalledLibrary(frame.module)) {
    frame.author = Author::kPrivateLibrary;
  } else {
    frame.author = Author::kLibrary;
  }
}

// "com.acme." for "com.acme.shop.web", but "org.apache.kafka." for its
// packages.
std::string OrganisationOf(std::string_view package) {
  const std::vector<std::string_view> parts = Split(package, ".");
  const size_t count =
      StartsWithAny(package, {"org.apache.", "org.eclipse.", "com.google.",
                              "com.github.", "io.github.", "net.sf.", "uk.co."})
          ? 3
      : !parts.empty() && parts[0].size() <= 3 ? 2
                                               : 1;
  std::string prefix;
  for (size_t i = 0; i < std::min(count, parts.size()); ++i) {
    prefix.append(parts[i]).append(".");
  }
  return prefix;
}

Author AuthorOfJava(const ProcessInfo& process, ClassOrigin origin,
                    std::string_view name) {
  if (origin == ClassOrigin::kApplicationClasses) return Author::kApplication;
  const std::string own = OrganisationOf(process.main_package);
  if (!own.empty() && name.starts_with(own)) return Author::kProgram;
  // A jar that needs no other may have had its libraries copied in.
  const bool is_shaded =
      origin == ClassOrigin::kMainJar && process.path_jars == 0 && !own.empty();
  return is_shaded || origin == ClassOrigin::kDependency ? Author::kLibrary
                                                         : Author::kProgram;
}

// Netty is often shaded under a prefix.
bool GetsChunkForPool(std::string_view method) {
  return ContainsAny(method, {"io.netty.buffer."}) &&
         (method.ends_with(".newChunk") ||
          method.ends_with(".newChunkAllocation"));
}

// "a::B::f" for "a::B<int>::f", and "B.f" for a method "a.B.f".
std::string NameInRows(const Frame& frame) {
  return IsMethod(frame.role) ? ParseMethod(frame.kind, frame.name).label
                              : ShortName(frame.name);
}

bool IsUnder(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) || BaseName(path).starts_with(prefix) ||
         (prefix.find('/') != std::string_view::npos &&
          path.find(std::string("/").append(prefix)) != std::string_view::npos);
}

void ApplyNaming(const Naming& naming, Frame& frame) {
  if (naming.own.empty() && naming.skip.empty()) return;
  const std::string label = NameInRows(frame);
  const std::string_view file = IsMethod(frame.role) && frame.file.empty()
                                    ? ParseMethod(frame.kind, frame.name).file
                                    : frame.file;
  for (const std::string& prefix : naming.own) {
    const bool by_name =
        frame.name.starts_with(prefix) || label.starts_with(prefix);
    // A whole file or namespace has its wrappers too.
    if (by_name && frame.role != FrameRole::kStripped &&
        !prefix.ends_with("::")) {
      frame.passes_on = false;
    }
    if (by_name || IsUnder(frame.module, prefix) || IsUnder(file, prefix)) {
      frame.author = Author::kChosen;
    }
  }
  for (std::string_view name : naming.skip) {
    const bool is_prefix = name.ends_with('*');
    name.remove_suffix(is_prefix ? 1 : 0);
    for (const std::string_view text :
         {frame.name, std::string_view(label), BaseName(frame.module)}) {
      frame.passes_on |= is_prefix ? text.starts_with(name) : text == name;
    }
  }
}

}  // namespace

void FindAuthor(const Snapshot& snapshot, const Location& location,
                Frame& frame) {
  if (IsNative(frame.kind)) {
    FindNativeAuthor(
        snapshot,
        location.mapping ? &snapshot.mappings[*location.mapping] : nullptr,
        frame);
    FindRustRole(frame);
    if (const std::string_view name =
            LinkedAllocatorOf(frame.name, frame.module);
        !name.empty()) {
      frame.author = Author::kAllocator;
      frame.library = name;
    }
  } else if (frame.kind == FrameKind::kPython) {
    FindPythonAuthor(frame);
  } else if (frame.kind == FrameKind::kJava) {
    frame.author = AuthorOfJava(snapshot.process, location.origin, frame.name);
  }
  ApplyNaming(snapshot.naming, frame);
  if (GetsChunkForPool(frame.name)) frame.author = Author::kPool;
}

bool SoundsLikeMain(std::string_view name) {
  // Its last word, in snake case or in camel case.
  const size_t start = name.find_last_of("_:ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  std::string word(name.substr(start == std::string_view::npos ? 0 : start));
  if (word.starts_with('_') || word.starts_with(':')) word.erase(0, 1);
  if (!word.empty()) word[0] = static_cast<char>(std::tolower(word[0]));
  return IsAny(word,
               {"main", "run", "loop", "serve", "start", "launch", "dispatch"});
}

}  // namespace heldmem::reports
