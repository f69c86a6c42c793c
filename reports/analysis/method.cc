#include "reports/analysis/method.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "schema/format.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kNone = std::string_view::npos;

// All of `text` if it has no `mark`.
std::string_view AfterLast(std::string_view text, char mark) {
  return text.substr(text.rfind(mark) + 1);
}

Method Labelled(FrameRole role, std::string_view label) {
  Method method;
  method.role = role;
  method.label = label;
  return method;
}

FrameRole JavaRole(std::string_view name) {
  if (name.starts_with("java.lang.invoke.") ||
      ContainsAny(name, {"$$Lambda"})) {
    return FrameRole::kStub;
  }
  if (StartsWithAny(name, {"java.", "javax.", "jdk.", "sun.", "com.sun.",
                           "com.ibm.oti.", "openj9.", "kotlin.", "scala."})) {
    return FrameRole::kPlatformMethod;
  }
  if (StartsWithAny(
          name, {"org.rocksdb.", "com.github.luben.zstd.", "org.xerial.snappy.",
                 "net.jpountz.", "org.agrona.", "org.apache.arrow.memory.",
                 "org.lwjgl.system.", "org.bytedeco.javacpp."}) ||
      ContainsAny(name, {"io.netty."})) {  // Often shaded under a prefix.
    return FrameRole::kLibraryMethod;
  }
  return FrameRole::kUserMethod;
}

// "java.util.zip.Inflater.inflate", with dots or slashes.
Method JavaMethod(std::string name) {
  std::ranges::replace(name, '/', '.');
  // A hidden class has its address after its name.
  if (const size_t address = name.find(".0x"); address != kNone) {
    name.erase(address, name.find('.', address + 1) - address);
  }
  const std::string_view whole = name;
  const std::string_view type = whole.substr(0, whole.rfind('.'));
  Method method = Labelled(JavaRole(whole), whole.substr(type.rfind('.') + 1));
  // Which of the linker's classes is on the stack says nothing to a user.
  if (whole.starts_with(kFfmLinkerPackage)) method.label = "[FFM call]";
  method.java_name = std::move(name);
  return method;
}

FrameRole PythonRole(std::string_view name, std::string_view file) {
  if (ContainsAny(file, {"/site-packages/", "/dist-packages/"})) {
    return FrameRole::kLibraryMethod;
  }
  // As dataclasses and namedtuple write them.
  const bool is_generated =
      file == "<string>" &&
      IsAny(AfterLast(name, '.'), {"__init__", "__new__", "<lambda>"});
  // As pip writes them, to start what it has installed.
  const bool is_launcher =
      name == "<module>" && !file.ends_with(".py") &&
      file.substr(0, file.rfind('/') + 1).ends_with("/bin/");
  return is_generated || is_launcher ||
                 ContainsAny(file,
                             {"<frozen ", "/lib/python3", "/lib64/python3"})
             ? FrameRole::kPlatformMethod
             : FrameRole::kUserMethod;
}

// "py::Cache.add:/app/cache.py".
std::optional<Method> PythonFunction(std::string_view name) {
  constexpr std::string_view kPrefix = "py::";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const size_t colon = name.find(':');
  const std::string_view file = colon == kNone ? "" : name.substr(colon + 1);
  name = name.substr(0, colon);
  Method method = Labelled(PythonRole(name, file), name);
  method.file = file;
  return method;
}

// Takes ":12" off the end of `text`.
std::optional<uint64_t> TakeLastNumber(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == kNone) return std::nullopt;
  const std::optional<uint64_t> number = ParseNumber(text.substr(colon + 1));
  if (number) text = text.substr(0, colon);
  return number;
}

// V8's "JS:*add /app/cache.js:3:20". The sign says which compiler made it.
std::optional<Method> JavaScriptFunction(std::string_view name) {
  if (!StartsWithAny(name, {"JS:", "LazyCompile:", "InterpretedFunction:",
                            "Function:", "Script:", "Eval:"})) {
    return std::nullopt;
  }
  name.remove_prefix(name.find(':') + 1);
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'"), name.size()));
  // Both the function and the path may have spaces.
  size_t space = std::min(name.find(" /"), name.find(" file:"));
  if (space == kNone) space = name.rfind(' ');
  Method method = Labelled(FrameRole::kUserMethod, name.substr(0, space));
  if (method.label.empty()) method.label = "<anonymous>";
  if (space == kNone) return method;
  method.file = name.substr(space + 1);
  // The last number is a column, if there are two.
  const uint64_t last = TakeLastNumber(method.file).value_or(0);
  method.line =
      static_cast<uint32_t>(TakeLastNumber(method.file).value_or(last));
  if (StartsWithAny(method.file, {"node:", "internal/"})) {
    method.role = FrameRole::kPlatformMethod;
  } else if (ContainsAny(method.file, {"/node_modules/"})) {
    method.role = FrameRole::kLibraryMethod;
  }
  return method;
}

// YJIT's "[JIT] add@/app/cache.rb:3".
std::optional<Method> RubyMethod(std::string_view name) {
  constexpr std::string_view kPrefix = "[JIT] ";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const size_t at = name.find('@');
  if (at == kNone) return Labelled(FrameRole::kStub, name);
  Method method = Labelled(FrameRole::kUserMethod, name.substr(0, at));
  method.file = name.substr(at + 1);
  method.line = static_cast<uint32_t>(TakeLastNumber(method.file).value_or(0));
  if (ContainsAny(method.file, {"/gems/"})) {
    method.role = FrameRole::kLibraryMethod;
  } else if (ContainsAny(method.file, {"<internal:", "/lib/ruby/"})) {
    method.role = FrameRole::kPlatformMethod;
  }
  return method;
}

// "instance void [App] Shop.Cache::Add(int32)[Optimized]".
std::optional<Method> DotNetMethod(std::string_view name) {
  const size_t colons = name.find("::");
  const size_t assembly_end = name.substr(0, colons).rfind("] ");
  if (colons == kNone || assembly_end == kNone) return std::nullopt;
  std::string_view type = name.substr(0, colons).substr(assembly_end + 2);
  type = type.substr(0, type.find_first_of("`["));
  const std::string_view rest = name.substr(colons + 2);
  Method method = Labelled(
      StartsWithAny(type, {"System.", "Microsoft.", "Interop", "dynamicClass"})
          ? FrameRole::kPlatformMethod
          : FrameRole::kUserMethod,
      AfterLast(type, '.'));
  method.label.append(".").append(rest.substr(0, rest.find('(')));
  return method;
}

// OpenJ9's "java/util/zip/Inflater.inflate([B)I_hot", and HotSpot's
// "int java.util.zip.Inflater.inflate(byte[])".
std::optional<Method> CompiledJavaMethod(std::string_view name) {
  const size_t bracket = name.find('(');
  const std::string_view method = AfterLast(name.substr(0, bracket), ' ');
  if (bracket == kNone || method.find('.') == kNone) return std::nullopt;
  return JavaMethod(std::string(method));
}

bool IsStub(std::string_view name) {
  return IsAny(name, {"", kGeneratedCodeName, kUnknownMethodName, "Interpreter",
                      "call_stub"}) ||
         StartsWithAny(name, {"Builtin:", "BytecodeHandler:", "Stub:",
                              "Handler:", "RegExp:", "StubRoutines", "I2C/C2I",
                              "vtable chunks", "nep_invoker_blob", "stub<"});
}

}  // namespace

Method ParseMethod(FrameKind kind, std::string_view name,
                   std::string_view file) {
  if (kind == FrameKind::kPython) return Labelled(PythonRole(name, file), name);
  if (IsStub(name)) return Labelled(FrameRole::kStub, name);
  if (kind == FrameKind::kJava) return JavaMethod(std::string(name));
  for (const auto parse : {PythonFunction, JavaScriptFunction, RubyMethod,
                           DotNetMethod, CompiledJavaMethod}) {
    if (std::optional<Method> method = parse(name)) return *std::move(method);
  }
  return Labelled(FrameRole::kUserMethod, name);
}

}  // namespace heldmem::reports
