#include "allocator/snapshot/locations.h"

#include <errno.h>

#include <algorithm>

#include "allocator/profile/tracking.h"
#include "base/text.h"
#include "platform/loader/launch.h"
#include "platform/page.h"
#include "schema/figures.h"
#include "schema/format.h"
#include "unwind/frame_names.h"
#include "unwind/java/class_origins.h"
#include "unwind/perf_map.h"
#include "unwind/runtime_frames.h"

namespace heldmem {
namespace {

namespace field = schema::field;
using schema::FrameKind;

struct Position {
  uint64_t mapping = 0;
  uint64_t address = 0;
  uint32_t line = 0;
  ClassOrigin origin = ClassOrigin::kOther;
};

struct SpecialFrame {
  FrameId id;
  std::string_view name;
  FrameKind kind;
};

constexpr SpecialFrame kSpecialFrames[] = {
    {kTruncatedFrame, kTruncatedMarker, FrameKind::kMarker},
    {kBrokenFrame, kBrokenMarker, FrameKind::kMarker},
    {kGeneratedFrame, kGeneratedCodeName, FrameKind::kGenerated},
    {kNoJavaFramesFrame, kNoJavaFramesMarker, FrameKind::kMarker},
    {kUnknownMethodFrame, kUnknownMethodName, FrameKind::kJava},
    {kUnknownFunctionFrame, kUnknownFunctionName, FrameKind::kPython},
    {kPythonArenasFrame, kPythonArenasName, FrameKind::kMarker},
    {kPythonStacksFrame, kPythonStacksName, FrameKind::kMarker},
    {kGoHeapFrame, kGoHeapName, FrameKind::kMarker},
    {kOlderMemoryFrame, kOlderMemoryName, FrameKind::kMarker},
};

FrameKind KindInFile(RuntimeFrameKind kind) {
  switch (kind) {
    case RuntimeFrameKind::kJavaMethod:
      return FrameKind::kJava;
    case RuntimeFrameKind::kThread:
      return FrameKind::kThread;
    case RuntimeFrameKind::kPythonFunction:
      return FrameKind::kPython;
  }
  __builtin_unreachable();
}

class LocationWriter final : public NameSink {
 public:
  LocationWriter(uint64_t process_start, ProfileStream& out)
      : process_start_(process_start), out_(out) {}

  void WriteSpecial(FrameId frame, std::string_view name, FrameKind kind) {
    WriteFunction(name);
    WriteLocation(frame, kind);
  }

  void WriteRuntimeFrame(FrameId id, const RuntimeFrame& frame) {
    WriteFunction(frame.name, frame.file);
    Position position = {.line = frame.line};
    if (frame.kind == RuntimeFrameKind::kJavaMethod) {
      position.origin = class_origins.OfMethod(frame.name);
    }
    WriteLocation(id, KindInFile(frame.kind), position);
  }

  void WriteModule(uint32_t module, std::span<SymbolQuery> queries) {
    if (module == kNoModule) {
      module_ = nullptr;
      return NameFromPerfMap(OpenPerfMap(process_start_), queries, *this);
    }
    module_ = &code_map.modules()[module];
    ModulePath(*module_, &path_);
    WriteMapping();
    if (!queries.empty()) NameFrames(code_map, module, queries, *this);
  }

  void OnName(FrameId frame, std::string_view name) override {
    const uint64_t address = code_map.frames()[frame].address;
    if (module_ == nullptr) {
      WriteFunction(name.empty() ? kGeneratedCodeName : name);
      return WriteLocation(frame, FrameKind::kGenerated, {.address = address});
    }
    if (name.empty()) {
      WriteFunction(
          Text<300>(Prefix(BaseName(path_.view()), 255), "+0x", Hex{address})
              .view());
    } else {
      WriteFunction(name);
    }
    WriteLocation(
        frame, name.empty() ? FrameKind::kStripped : FrameKind::kNative,
        {.mapping = mappings_, .address = module_->first_bias + address});
  }

  bool HasEnded() override { return out_.HasEnded(); }

 private:
  void WriteMapping() {
    const ElfLayout& layout = module_->layout;
    Text<80> build_id;
    for (size_t i = 0; i < layout.identity.build_id_size; ++i) {
      build_id.Append(
          Hex{static_cast<uint8_t>(layout.identity.build_id[i]), 2});
    }
    const uint64_t filename_index = out_.String(path_.view());
    const uint64_t build_id_index = out_.String(build_id.view());
    out_.Message(field::Profile::kMapping, [&](ProtoWriter& proto) {
      const uintptr_t bias = module_->first_bias;
      proto.Number(field::Mapping::kId, ++mappings_);
      proto.Number(field::Mapping::kMemoryStart,
                   bias + PageStart(layout.code.start));
      proto.Number(field::Mapping::kMemoryLimit,
                   bias + RoundUpToPage(layout.code.end));
      proto.Number(field::Mapping::kFileOffset,
                   PageStart(layout.code_file_offset));
      proto.Number(field::Mapping::kFilename, filename_index);
      proto.Number(field::Mapping::kBuildId, build_id_index);
      proto.Number(field::Mapping::kHasFunctions, 1);
      proto.Number(field::Mapping::kLoadBias, bias);
      proto.Number(field::Mapping::kOpenedLater, module_->opened_later ? 1 : 0);
    });
  }

  void WriteFunction(std::string_view name, std::string_view file = {}) {
    if (name == last_name_.view() && file.empty()) return;
    last_name_.Truncate(0);
    if (file.empty()) last_name_.Append(name);
    const uint64_t file_index = file.empty() ? 0 : out_.String(file);
    const uint64_t name_index = out_.String(name);
    out_.Message(field::Profile::kFunction, [&](ProtoWriter& proto) {
      proto.Number(field::Function::kId, ++functions_);
      // pprof demangles a name that equals its system name.
      proto.Number(field::Function::kName, name_index);
      proto.Number(field::Function::kSystemName, name_index);
      proto.Number(field::Function::kFilename, file_index);
    });
  }

  // In the function that was written last.
  void WriteLocation(FrameId frame, FrameKind kind, Position position = {}) {
    out_.Message(field::Profile::kLocation, [&](ProtoWriter& proto) {
      proto.Number(field::Location::kId, frame);
      proto.Number(field::Location::kMappingId, position.mapping);
      proto.Number(field::Location::kAddress, position.address);
      proto.Nested(field::Location::kLine, [&] {
        proto.Number(field::Line::kFunctionId, functions_);
        proto.Number(field::Line::kLine, position.line);
      });
      proto.Number(field::Location::kKind, static_cast<uint64_t>(kind));
      proto.Number(field::Location::kOrigin,
                   static_cast<uint64_t>(position.origin));
    });
  }

  uint64_t process_start_;
  ProfileStream& out_;
  const Module* module_ = nullptr;  // Null for generated code.
  Path path_;
  Text<kLongestName + 1> last_name_;
  uint64_t mappings_ = 0;
  uint64_t functions_ = 0;
};

}  // namespace

bool UsedFrames::Reset() {
  return code_.Reset(std::max(code_map.frames().size(), kFirstOrdinaryFrame)) &&
         runtime_.Reset(runtime_frames.frames().size());
}

void UsedFrames::Write(uint64_t process_start_wall_nanos,
                       ProfileStream& out) const {
  LocationWriter writer(process_start_wall_nanos, out);
  for (const SpecialFrame& frame : kSpecialFrames) {
    if (code_[frame.id]) writer.WriteSpecial(frame.id, frame.name, frame.kind);
  }
  for (uint32_t i = 0; i < runtime_.size(); ++i) {
    if (runtime_[i]) {
      writer.WriteRuntimeFrame(kFirstRuntimeFrame + i,
                               runtime_frames.frames()[i]);
    }
  }

  const std::span<const bool> used = code_.span();
  MappedArray<SymbolQuery> storage;
  if (!storage.Reset(
          std::ranges::count(used.subspan(kFirstOrdinaryFrame), true))) {
    return out.Fail(ENOMEM);
  }
  size_t count = 0;
  for (FrameId id = kFirstOrdinaryFrame; id < used.size(); ++id) {
    if (used[id]) {
      storage[count++] = {.address = code_map.frames()[id].address, .tag = id};
    }
  }

  // pprof takes the first mapping for the executable.
  const std::optional<uint32_t> executable =
      code_map.ModuleAt(ThisLaunch().program_headers);
  const auto module_of = [&](const SymbolQuery& query) {
    return code_map.frames()[query.tag].module;
  };
  std::span<SymbolQuery> rest = storage.span();
  std::ranges::sort(rest, {}, [&](const SymbolQuery& query) {
    return std::pair(module_of(query) != executable, module_of(query));
  });
  const auto write_module = [&](uint32_t module) {
    size_t run = 0;
    while (run < rest.size() && module_of(rest[run]) == module) ++run;
    writer.WriteModule(module, rest.first(run));
    rest = rest.subspan(run);
  };
  if (executable) write_module(*executable);
  while (!rest.empty() && !out.failed()) write_module(module_of(rest.front()));
}

}  // namespace heldmem
