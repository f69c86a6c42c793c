#include "platform/loader/elf_image.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {
namespace {

constexpr size_t kMaxProgramHeaders = 64;
constexpr int kMaxNotes = 64;

// Finds the contents of segments: by offset in a file, by address in memory.
struct Image {
  const ByteSource& source;
  std::optional<uintptr_t> bias;

  uint64_t PositionOf(const Elf64_Phdr& segment) const {
    return bias ? *bias + segment.p_vaddr : segment.p_offset;
  }
};

void ReadBuildId(const Image& image, const Elf64_Phdr& segment,
                 ElfIdentity& identity) {
  const uint64_t slack = segment.p_align == 8 ? 7 : 3;
  const uint64_t start = image.PositionOf(segment);
  struct {
    Elf64_Nhdr header;
    char owner[4];
  } note;
  uint64_t offset = 0;
  for (int i = 0; i < kMaxNotes && offset + sizeof note <= segment.p_filesz &&
                  image.source.Read(start + offset, &note);
       ++i) {
    const uint64_t body =
        (offset + sizeof note.header + note.header.n_namesz + slack) & ~slack;
    const size_t size = note.header.n_descsz;
    if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_namesz == 4 &&
        memcmp(note.owner, "GNU", 4) == 0 && size <= identity.build_id.size() &&
        image.source.Read(start + body, identity.build_id.data(), size)) {
      identity.build_id_size = size;
      return;
    }
    offset = (body + size + slack) & ~slack;
  }
}

uint64_t HashUnwindIndex(const Image& image, const Elf64_Phdr& segment,
                         uint64_t seed) {
  char start[2048];
  const size_t size = std::min<uint64_t>(segment.p_filesz, sizeof start);
  if (!image.source.Read(image.PositionOf(segment), start, size)) return seed;
  return XXH64(start, size, seed);
}

void Extend(AddressRange& range, AddressRange part) {
  range = range.end == 0 ? part
                         : AddressRange{std::min(range.start, part.start),
                                        std::max(range.end, part.end)};
}

std::optional<ElfLayout> ReadLayout(const Image& image, uint64_t position,
                                    size_t count) {
  Elf64_Phdr headers[kMaxProgramHeaders];
  if (count > kMaxProgramHeaders ||
      !image.source.Read(position, headers, count * sizeof(Elf64_Phdr))) {
    return std::nullopt;
  }
  ElfLayout layout;
  uint64_t& hash = layout.identity.layout_hash;
  hash = XXH64(headers, count * sizeof(Elf64_Phdr), 0);
  size_t segments = 0;
  for (const Elf64_Phdr& header : std::span(headers, count)) {
    const AddressRange range = {header.p_vaddr,
                                header.p_vaddr + header.p_memsz};
    if (header.p_type == PT_LOAD) {
      Extend(layout.extent, range);
      if ((header.p_flags & PF_X) != 0) {
        if (layout.code.end == 0) layout.code_file_offset = header.p_offset;
        Extend(layout.code, range);
      }
      if (segments < layout.segments.size()) {
        layout.segments[segments++] = {range, header.p_flags};
      }
    } else if (header.p_type == PT_GNU_EH_FRAME) {
      layout.unwind_index = range;
      hash = HashUnwindIndex(image, header, hash);
    } else if (header.p_type == PT_GNU_RELRO) {
      layout.relro = range;
    } else if (header.p_type == PT_DYNAMIC) {
      layout.dynamic = range.start;
    } else if (header.p_type == PT_TLS) {
      layout.thread_local_size = range.size();
    } else if (header.p_type == PT_NOTE) {
      ReadBuildId(image, header, layout.identity);
    }
  }
  // Stripping moves segments but keeps the build id, and the addresses.
  if (layout.identity.build_id_size > 0) hash = 0;
  return layout;
}

std::optional<ElfLayout> ReadLayoutFromHeader(const Image& image,
                                              uint64_t position) {
  const std::optional<Elf64_Ehdr> header =
      ReadElfHeader(image.source, position);
  if (!header) return std::nullopt;
  return ReadLayout(image, position + header->e_phoff, header->e_phnum);
}

}  // namespace

bool ProbedMemory::Read(uint64_t position, void* to, size_t size) const {
  if (!IsReadable(position, size)) return false;
  memcpy(to, reinterpret_cast<const void*>(position), size);
  return true;
}

uint32_t ElfLayout::FlagsAt(uint64_t address) const {
  for (const Segment& segment : segments) {
    if (segment.range.Contains(address)) return segment.flags;
  }
  return 0;
}

std::optional<Elf64_Ehdr> ReadElfHeader(const ByteSource& source,
                                        uint64_t position) {
  Elf64_Ehdr header;
  if (!source.Read(position, &header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != cpu::kElfMachine) {
    return std::nullopt;
  }
  return header;
}

std::optional<ElfLayout> ReadFileLayout(const ByteSource& file) {
  return ReadLayoutFromHeader({file, std::nullopt}, 0);
}

std::optional<ElfLayout> ReadLoadedLayout(const link_map& object) {
  const ProbedMemory memory;
  const Image image = {memory, object.l_addr};
  const auto dynamic = reinterpret_cast<uintptr_t>(object.l_ld);
  const auto describes_object = [&](const std::optional<ElfLayout>& layout) {
    return layout && object.l_addr + layout->dynamic == dynamic;
  };

  std::optional<ElfLayout> layout =
      &object == MainObject() ? ReadLayout(image, ThisLaunch().program_headers,
                                           ThisLaunch().program_header_count)
                              : ReadLayoutFromHeader(image, object.l_addr);
  if (describes_object(layout)) return layout;

  // A prelinked library does not start at its bias, but its header is still the
  // first one below its dynamic section.
  constexpr uintptr_t kFarthest = uintptr_t{256} << 20;
  for (uintptr_t page = PageStart(dynamic);
       page != 0 && page != object.l_addr && dynamic - page < kFarthest;
       page -= PageSize()) {
    layout = ReadLayoutFromHeader(image, page);
    if (describes_object(layout)) return layout;
  }
  return std::nullopt;
}

}  // namespace heldmem
