#include "allocator/host/placement.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {
namespace {

constinit Placement placement;

// While they are hidden, the names of our object and of the bypassed ones.
constinit char* hidden_names[1 + std::size(placement.bypassed_objects)] = {};

bool IsCopyOfUs(const LoadedObject& object) {
  return object.HasEntry(DT_SONAME, "libheldmem.so");
}

// A runtime that GCC links in exports no name of its own. But only the
// sanitizers, and libc, define both of these weakly.
bool IsSanitizer(const LoadedObject& object) {
  for (const std::string_view name : {"malloc", "pthread_create"}) {
    const Elf64_Sym* symbol = object.FindSymbol(name);
    if (symbol == nullptr || ELF64_ST_BIND(symbol->st_info) != STB_WEAK) {
      return false;
    }
  }
  return true;
}

bool IsKnownAllocator(const LoadedObject& object) {
  return object.FindSymbol("mallctl") != nullptr ||
         object.FindSymbol("mi_malloc") != nullptr;
}

bool IsAudited() {
  for (char** entry = ThisLaunch().environment; *entry != nullptr; ++entry) {
    if (**entry == 'L' && std::string_view(*entry).starts_with("LD_AUDIT=")) {
      return true;
    }
  }
  const LoadedObject program(*MainObject());
  return ThisLaunch().through_loader || program.HasEntry(DT_AUDIT) ||
         program.HasEntry(DT_DEPAUDIT);
}

// With an auditor, the loader lays out the threads' storage before it has seen
// the libraries. It gets the rest from malloc when that is first used, which an
// allocator cannot survive.
bool HasThreadLocalsFromMalloc(const link_map& object) {
  const auto check = [](dl_phdr_info* info, size_t /*size*/, void* wanted) {
    return static_cast<int>(
        info->dlpi_name == static_cast<const link_map*>(wanted)->l_name &&
        info->dlpi_tls_modid != 0 && info->dlpi_tls_data == nullptr);
  };
  // Not through our own hook, which is not bound yet.
  const auto iterate = reinterpret_cast<decltype(dl_iterate_phdr)*>(
      FindDefinition("dl_iterate_phdr", object.l_next).address);
  return iterate != nullptr &&
         iterate(check, const_cast<link_map*>(&object)) != 0;
}

void Bypass(const link_map* object) {
  if (placement.bypassed_count < std::size(placement.bypassed_objects)) {
    placement.bypassed_objects[placement.bypassed_count++] = object;
  }
}

Obstacle LookAhead(const link_map* own) {
  if (FirstInNamespace(own) != MainObject()) return Obstacle::kNotPreloaded;
  Obstacle obstacle = Obstacle::kNone;
  for (const link_map* map = MainObject(); map != own; map = map->l_next) {
    const LoadedObject object(*map);
    if (IsCopyOfUs(object)) return Obstacle::kSecondCopy;
    if (object.FindSymbol(ThisLibc().symbol) != nullptr) {
      return ThisLaunch().is_attached ? obstacle : Obstacle::kNotPreloaded;
    }
    if (IsSanitizer(object)) obstacle = Obstacle::kSanitizer;
  }
  return obstacle;
}

void LookBehind(const link_map* own) {
  const link_map* allocator = nullptr;
  for (const link_map* map = own->l_next; map != nullptr; map = map->l_next) {
    const LoadedObject object(*map);
    if (object.FindSymbol(ThisLibc().symbol) != nullptr) break;
    if (IsCopyOfUs(object)) {
      Bypass(map);
    } else if (IsSanitizer(object)) {
      placement.obstacle = Obstacle::kSanitizer;
      placement.sanitizer = map;
      break;
    } else if (allocator == nullptr && IsKnownAllocator(object)) {
      allocator = map;
    }
  }
  if (allocator == nullptr) return;
  if (placement.sanitizer != nullptr) return Bypass(allocator);
  if (placement.obstacle == Obstacle::kNone && IsAudited() &&
      HasThreadLocalsFromMalloc(*allocator)) {
    placement.audited_allocator = allocator;
    Bypass(allocator);
  }
}

void SwapNames() {
  if (placement.sanitizer == nullptr) return;
  char** name = hidden_names;
  const auto swap = [&](const link_map* object) {
    std::swap(const_cast<link_map*>(object)->l_name, *name++);
  };
  swap(OwnObject());
  std::ranges::for_each(placement.bypassed(), swap);
}

}  // namespace

const Placement& ThisPlacement() { return placement; }

void FindPlacement() {
  const link_map* own = OwnObject();
  placement.obstacle = LookAhead(own);
  if (ThisLaunch().is_attached) return;
  if (placement.obstacle == Obstacle::kNone ||
      placement.obstacle == Obstacle::kSanitizer) {
    LookBehind(own);
  }
}

// It passes over an object without a name, as it does over the vDSO.
void HideFromSanitizer() {
  static constinit char no_name = 0;
  std::ranges::fill(hidden_names, &no_name);
  SwapNames();
}

void StopHidingFromSanitizer() { SwapNames(); }

void ReportPlacement() {
  Text<400> line;
  if (placement.obstacle == Obstacle::kNotPreloaded) {
    line.Append(BaseName(ProgramPath()),
                " is not profiled: libheldmem.so was loaded after libc; put it "
                "first in LD_PRELOAD");
  } else if (placement.obstacle == Obstacle::kSanitizer) {
    line.Append(BaseName(ProgramPath()),
                " is not profiled: it runs under a sanitizer");
  } else if (placement.audited_allocator != nullptr) {
    line.Append(BaseName(placement.audited_allocator->l_name),
                " cannot work with LD_AUDIT, so libc's allocator is used");
  }
  if (!line.empty()) LogLine(line.view());
}

}  // namespace heldmem
