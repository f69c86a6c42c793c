#include "allocator/snapshot/locations.h"

#include <errno.h>

#include <algorithm>

#include "allocator/snapshot/fields.h"
#include "base/syscall.h"
#include "base/text.h"
#include "schema/format.h"
#include "unwind/frame_names.h"
#include "unwind/launch.h"

namespace heldmem {
namespace {

using field::FrameKind;

class LocationWriter final : public NameSink {
 public:
  LocationWriter(CodeMap& code, ProfileStream& out) : code_(code), out_(out) {}

  void WriteSpecial(FrameId frame, std::string_view name, FrameKind kind) {
    WriteFunction(name);
    WriteLocation(frame, 0, 0, kind);
  }

  void WriteModule(uint32_t module, std::span<SymbolQuery> queries) {
    module_ = &code_.modules()[module];
    ModulePath(*module_, &path_);
    WriteMapping();
    if (!queries.empty()) NameFrames(code_, module, queries, *this);
  }

  void OnName(FrameId frame, std::string_view name) override {
    const uint64_t address = code_.frames()[frame].address;
    if (name.empty()) {
      WriteFunction(
          Text<300>(Prefix(BaseName(path_.view()), 255), "+0x", Hex{address})
              .view());
    } else if (name != last_name_.view()) {
      WriteFunction(name);
    }
    WriteLocation(frame, mappings_, module_->first_bias + address,
                  name.empty() ? FrameKind::kStripped : FrameKind::kNative);
  }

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
    });
  }

  void WriteFunction(std::string_view name) {
    last_name_.Truncate(0);
    last_name_.Append(name);
    const uint64_t name_index = out_.String(name);
    out_.Message(field::Profile::kFunction, [&](ProtoWriter& proto) {
      proto.Number(field::Function::kId, ++functions_);
      // pprof demangles a name that equals its system name.
      proto.Number(field::Function::kName, name_index);
      proto.Number(field::Function::kSystemName, name_index);
    });
  }

  // In the function that was written last.
  void WriteLocation(FrameId frame, uint64_t mapping, uint64_t address,
                     FrameKind kind) {
    out_.Message(field::Profile::kLocation, [&](ProtoWriter& proto) {
      proto.Number(field::Location::kId, frame);
      proto.Number(field::Location::kMappingId, mapping);
      proto.Number(field::Location::kAddress, address);
      proto.Nested(field::Location::kLine,
                   [&] { proto.Number(field::Line::kFunctionId, functions_); });
      proto.Number(field::Location::kKind, static_cast<uint64_t>(kind));
    });
  }

  CodeMap& code_;
  ProfileStream& out_;
  const Module* module_ = nullptr;
  Path path_;
  Text<8200> last_name_;
  uint64_t mappings_ = 0;
  uint64_t functions_ = 0;
};

}  // namespace

void WriteLocations(CodeMap& code, std::span<const bool> used,
                    ProfileStream& out) {
  LocationWriter writer(code, out);
  if (used[kTruncatedFrame]) {
    writer.WriteSpecial(kTruncatedFrame, kTruncatedMarker, FrameKind::kMarker);
  }
  if (used[kBrokenFrame]) {
    writer.WriteSpecial(kBrokenFrame, kBrokenMarker, FrameKind::kMarker);
  }
  if (used[kGeneratedFrame]) {
    writer.WriteSpecial(kGeneratedFrame, kGeneratedCodeName,
                        FrameKind::kGenerated);
  }

  MappedArray<SymbolQuery> storage;
  if (!storage.Reset(
          std::ranges::count(used.subspan(kFirstOrdinaryFrame), true))) {
    return out.Fail(ENOMEM);
  }
  size_t count = 0;
  for (FrameId id = kFirstOrdinaryFrame; id < used.size(); ++id) {
    if (used[id]) {
      storage[count++] = {.address = code.frames()[id].address, .tag = id};
    }
  }

  // pprof takes the first mapping for the executable.
  const std::optional<uint32_t> executable =
      code.ModuleAt(ThisLaunch().program_headers);
  const auto module_of = [&](const SymbolQuery& query) {
    return code.frames()[query.tag].module;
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
