#include "process/attach/remote_image.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "util/text.h"

namespace heldmem::process {
namespace {

std::string ReadEntry(const Target& target, const char* entry) {
  return ReadUpTo(Descriptor(open(target.ProcPath(entry).c_str(),
                                  O_RDONLY | O_CLOEXEC)),
                  size_t{1} << 30)
      .value_or("");
}

}  // namespace

std::vector<RemoteMapping> ReadMappings(const Target& target) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::vector<RemoteMapping> mappings;
  const std::string maps = ReadEntry(target, "maps");
  for (const std::string_view line : Split(maps, "\n")) {
    const std::vector<std::string_view> fields = Split(line, " -");
    const std::vector<std::string_view> words = Split(line, " ");
    if (words.size() < 5) continue;
    std::string_view path =
        words.size() > 5 ? line.substr(words[5].data() - line.data()) : "";
    if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
    mappings.push_back({{ParseNumber(fields[0], 16).value_or(0),
                         ParseNumber(fields[1], 16).value_or(0)},
                        std::string(words[1]),
                        ParseNumber(words[2], 16).value_or(0),
                        std::string(path)});
  }
  return mappings;
}

Error NoRightToTrace(const Target& target) {
  const ProcessStatus status = target.RunningStatus();
  if (status.tracer != 0) {
    return target.Failure("is already traced by pid " +
                          std::to_string(status.tracer) +
                          ": detach that debugger first");
  }
  constexpr char kWithRight[] =
      "run heldmem as root or with CAP_SYS_PTRACE (for a container: from the "
      "host, or with --cap-add SYS_PTRACE)";
  if (geteuid() != 0 && status.EffectiveUser() != geteuid()) {
    return target.Failure(std::string("belongs to another user: ") +
                          kWithRight);
  }
  const std::string scope = ReadProc("sys/kernel/yama/ptrace_scope");
  if (scope.starts_with('3')) {
    return target.Failure(
        "cannot be traced, since Yama forbids that until the next boot: "
        "restart it under the preload");
  }
  if (scope.starts_with('1') || scope.starts_with('2')) {
    return target.Failure(std::string("may not be traced under Yama: set "
                                      "kernel.yama.ptrace_scope=0, or ") +
                          kWithRight);
  }
  return target.Failure(
      std::string("may not be traced: it has changed its user, or seccomp or a "
                  "security module forbids ptrace; ") +
      kWithRight);
}

bool RemoteObject::Runs(uintptr_t address) const {
  return std::ranges::any_of(headers, [&](const Elf64_Phdr& header) {
    // With the slack after it.
    return header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0 &&
           address >= bias + header.p_vaddr &&
           address <= ((bias + header.p_vaddr + header.p_memsz - 1) |
                       (getpagesize() - 1));
  });
}

RemoteImage::RemoteImage(const Target& target)
    : memory_(open(target.ProcPath("mem").c_str(), O_RDWR | O_CLOEXEC)),
      mappings_(ReadMappings(target)),
      auxiliary_(ReadEntry(target, "auxv")) {
  if (!memory_) throw NoRightToTrace(target);
}

std::string RemoteImage::Read(uintptr_t address, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(
      pread(memory_.get(), bytes.data(), size, static_cast<off_t>(address)),
      0));
  return bytes;
}

bool RemoteImage::Write(uintptr_t address, std::string_view bytes) const {
  return std::cmp_equal(pwrite(memory_.get(), bytes.data(), bytes.size(),
                               static_cast<off_t>(address)),
                        bytes.size());
}

std::optional<RemoteObject> RemoteImage::ObjectFrom(
    const RemoteMapping& first) const {
  const std::optional<Elf64_Ehdr> header = Read<Elf64_Ehdr>(first.range.start);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64 ||
      header->e_machine != cpu::kElfMachine) {
    return std::nullopt;
  }
  RemoteObject object = {first.path, first.range.start};
  for (size_t i = 0; i < std::min<size_t>(header->e_phnum, 64); ++i) {
    object.headers.push_back(Read<Elf64_Phdr>(object.start + header->e_phoff +
                                              i * sizeof(Elf64_Phdr))
                                 .value_or(Elf64_Phdr()));
  }
  const auto load =
      std::ranges::find(object.headers, PT_LOAD, &Elf64_Phdr::p_type);
  if (load == object.headers.end()) return std::nullopt;
  object.bias = object.start - (load->p_vaddr - load->p_offset);
  return object;
}

std::optional<RemoteObject> RemoteImage::ObjectAt(uintptr_t address) const {
  auto mapping = std::ranges::upper_bound(
      mappings_, address, {},
      [](const RemoteMapping& each) { return each.range.end; });
  if (mapping == mappings_.end() || !mapping->range.Contains(address) ||
      mapping->path.empty()) {
    return std::nullopt;
  }
  const std::string& path = mapping->path;
  while (mapping != mappings_.begin() &&
         (mapping->offset != 0 || mapping->path != path)) {
    --mapping;
  }
  return ObjectFrom(*mapping);
}

std::optional<RemoteObject> RemoteImage::FindObject(
    std::initializer_list<std::string_view> stems) const {
  // dlmopen loads a second libc later, and so lower.
  for (auto mapping = mappings_.rbegin(); mapping != mappings_.rend();
       ++mapping) {
    if (mapping->rights.find('x') != std::string::npos &&
        StartsWithAny(BaseName(mapping->path), stems)) {
      return ObjectAt(mapping->range.start);
    }
  }
  return std::nullopt;
}

uint64_t RemoteImage::Auxiliary(uint64_t kind) const {
  for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= auxiliary_.size();
       at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry;
    memcpy(&entry, &auxiliary_[at], sizeof entry);
    if (entry.a_type == kind) return entry.a_un.a_val;
  }
  return 0;
}

std::optional<Elf64_Sym> RemoteImage::FindSymbol(const RemoteObject& object,
                                                 std::string_view name) const {
  const auto dynamic =
      std::ranges::find(object.headers, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == object.headers.end()) return std::nullopt;
  uintptr_t symbols = 0, strings = 0, table = 0;
  for (size_t at = 0; at < std::min<uint64_t>(dynamic->p_memsz, 1 << 16);
       at += sizeof(Elf64_Dyn)) {
    const Elf64_Dyn entry = Read<Elf64_Dyn>(object.bias + dynamic->p_vaddr + at)
                                .value_or(Elf64_Dyn());
    // The loader has added the bias in place, unless the section is read-only.
    const uintptr_t address =
        entry.d_un.d_ptr + (entry.d_un.d_ptr < object.start ? object.bias : 0);
    if (entry.d_tag == DT_SYMTAB) symbols = address;
    if (entry.d_tag == DT_STRTAB) strings = address;
    if (entry.d_tag == DT_GNU_HASH) table = address;
  }
  struct GnuHash {
    uint32_t buckets, first, bloom_words, shift;
  };
  const GnuHash head = Read<GnuHash>(table).value_or(GnuHash());
  if (head.buckets == 0) return std::nullopt;
  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  const auto word = [&](uint64_t index) {
    return Read<uint32_t>(table + sizeof head + uint64_t{8} * head.bloom_words +
                          4 * index)
        .value_or(1);
  };
  constexpr uint32_t kLongestChain = 1000;
  const uint32_t first = word(hash % head.buckets);
  for (uint32_t i = first;
       i >= head.first && i != 0 && i - first < kLongestChain; ++i) {
    const Elf64_Sym symbol =
        Read<Elf64_Sym>(symbols + i * sizeof(Elf64_Sym)).value_or(Elf64_Sym());
    if (symbol.st_shndx != SHN_UNDEF &&
        Read(strings + symbol.st_name, name.size() + 1) ==
            std::string(name) + '\0') {
      return symbol;
    }
    if ((word(uint64_t{head.buckets} + i - head.first) & 1) != 0) break;
  }
  return std::nullopt;
}

uintptr_t RemoteImage::SlackOf(const RemoteObject& object, uint32_t flag,
                               size_t size) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  // The last, since part of an earlier writable one may be sealed.
  for (auto header = object.headers.rbegin(); header != object.headers.rend();
       ++header) {
    if (header->p_type != PT_LOAD || (header->p_flags & flag) == 0) continue;
    const uintptr_t end = object.bias + header->p_vaddr + header->p_memsz;
    const uintptr_t start = ((end + page - 1) / page * page - size) / 16 * 16;
    return start >= end ? start : 0;
  }
  return 0;
}

}  // namespace heldmem::process
