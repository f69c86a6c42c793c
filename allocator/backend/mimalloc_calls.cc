// mimalloc's own functions. All take their arguments in registers, so one
// template serves them, told by a table which argument is which.

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "allocator/backend/adapters.h"
#include "allocator/backend/mimalloc_statistics.h"
#include "allocator/backend/own_calls.h"
#include "allocator/hooks/hooks.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"

namespace heldmem {
namespace {

// A letter for each argument, as far as they matter:
//   s  the size                 n  how many times that size
//   t  a text to copy           l  the most of it to copy
//   p  a block to resize, which stays if the call returns null
//   f  a block that we give up at once, since the call may free it and fail
//   o  where the block goes; the call returns an error number
//   r  the same, and it holds a block to resize
struct OwnCall {
  BackendHook hook;
  char arguments[5];

  constexpr int Find(char letter) const {
    for (int i = 0; arguments[i] != 0; ++i) {
      if (arguments[i] == letter) return i;
    }
    return -1;
  }
  constexpr bool Has(char letter) const { return Find(letter) >= 0; }
};

// clang-format off
constexpr OwnCall kOwnCalls[] = {
    {"mi_free", "f"}, {"mi_free_size", "f"}, {"mi_free_aligned", "f"},
    {"mi_free_size_aligned", "f"}, {"mi_free_small", "f"}, {"mi_cfree", "f"},
    {"mi_ufree", "f"}, {"mi_malloc", "s"}, {"mi_heap_malloc", "-s"},
    {"mi_zalloc", "s"}, {"mi_heap_zalloc", "-s"}, {"mi_malloc_small", "s"},
    {"mi_heap_malloc_small", "-s"}, {"mi_zalloc_small", "s"},
    {"mi_heap_zalloc_small", "-s"}, {"mi_malloc_aligned", "s"},
    {"mi_heap_malloc_aligned", "-s"}, {"mi_malloc_aligned_at", "s"},
    {"mi_heap_malloc_aligned_at", "-s"}, {"mi_zalloc_aligned", "s"},
    {"mi_heap_zalloc_aligned", "-s"}, {"mi_zalloc_aligned_at", "s"},
    {"mi_heap_zalloc_aligned_at", "-s"}, {"mi_calloc", "ns"},
    {"mi_heap_calloc", "-ns"}, {"mi_mallocn", "ns"}, {"mi_heap_mallocn", "-ns"},
    {"mi_calloc_aligned", "ns"}, {"mi_heap_calloc_aligned", "-ns"},
    {"mi_calloc_aligned_at", "ns"}, {"mi_heap_calloc_aligned_at", "-ns"},
    {"mi_realloc", "ps"}, {"mi_heap_realloc", "-ps"}, {"mi_rezalloc", "ps"},
    {"mi_heap_rezalloc", "-ps"}, {"mi_realloc_aligned", "ps"},
    {"mi_heap_realloc_aligned", "-ps"}, {"mi_realloc_aligned_at", "ps"},
    {"mi_heap_realloc_aligned_at", "-ps"}, {"mi_rezalloc_aligned", "ps"},
    {"mi_heap_rezalloc_aligned", "-ps"}, {"mi_rezalloc_aligned_at", "ps"},
    {"mi_heap_rezalloc_aligned_at", "-ps"}, {"mi_reallocn", "pns"},
    {"mi_heap_reallocn", "-pns"}, {"mi_recalloc", "pns"},
    {"mi_heap_recalloc", "-pns"}, {"mi_recalloc_aligned", "pns"},
    {"mi_heap_recalloc_aligned", "-pns"}, {"mi_recalloc_aligned_at", "pns"},
    {"mi_heap_recalloc_aligned_at", "-pns"}, {"mi_reallocf", "fs"},
    {"mi_heap_reallocf", "-fs"}, {"mi_strdup", "t"}, {"mi_heap_strdup", "-t"},
    {"mi_strndup", "tl"}, {"mi_heap_strndup", "-tl"}, {"mi_valloc", "s"},
    {"mi_pvalloc", "s"}, {"mi_memalign", "-s"}, {"mi_aligned_alloc", "-s"},
    {"mi_posix_memalign", "o-s"}, {"mi_expand", "ps"}, {"mi__expand", "ps"},
    {"mi_reallocarray", "pns"}, {"mi_reallocarr", "rns"},
    {"mi_aligned_recalloc", "pns"}, {"mi_aligned_offset_recalloc", "pns"},
    {"mi_new", "s"}, {"mi_new_aligned", "s"}, {"mi_new_nothrow", "s"},
    {"mi_new_aligned_nothrow", "s"}, {"mi_new_n", "ns"},
    {"mi_new_realloc", "fs"}, {"mi_new_reallocn", "fns"},
    {"mi_heap_alloc_new", "-s"}, {"mi_heap_alloc_new_n", "-ns"},
    {"mi_umalloc", "s"}, {"mi_umalloc_small", "s"}, {"mi_umalloc_aligned", "s"},
    {"mi_uzalloc_small", "s"}, {"mi_uzalloc_aligned", "s"},
    {"mi_ucalloc", "ns"}, {"mi_urealloc", "ps"}, {"mi_theap_malloc", "-s"},
    {"mi_theap_zalloc", "-s"}, {"mi_theap_malloc_small", "-s"},
    {"mi_theap_zalloc_small", "-s"}, {"mi_theap_malloc_aligned", "-s"},
    {"mi_theap_calloc", "-ns"}, {"mi_theap_realloc", "-ps"}, {"vfree", "f"},
    {"reallocf", "fs"}, {"reallocarr", "rns"}, {"strdup", "t"},
    {"strndup", "tl"},
};
// clang-format on

using Word = uintptr_t;
using AnyCall = Word(Word, Word, Word, Word, Word, Word);

// These are set once, before any hook is in place.
BlockSource mimalloc_source = BlockSource::kBackend;
// False for a release that can end a block in a way that we do not know.
bool samples_own_calls = false;
bool (*visit_heap)(void* heap, bool each_block, PageVisitor* visitor,
                   void* argument);
bool (*mi_subproc_visit_heaps)(void* subprocess,
                               bool (*visitor)(void* heap, void* argument),
                               void* argument);
void* (*mi_subproc_main)();
void* (*indestructible_heap)();

const void* AsBlock(Word word) { return reinterpret_cast<const void*>(word); }

// For a call that reached a sample point, or whose block may be recorded.
[[gnu::noinline]] Word CallWithCare(const OwnCall& call, const Word (&words)[6],
                                    size_t size, bool at_sample_point) {
  const bool sampled =
      at_sample_point && TakeSamplePoint(size) && samples_own_calls;
  const auto* place = call.Has('o') || call.Has('r')
                          ? reinterpret_cast<Word*>(words[0])
                          : nullptr;
  if (call.Has('f')) ForgetBlock(AsBlock(words[call.Find('f')]));
  Word old = call.Has('p') ? words[call.Find('p')] : 0;
  if (call.Has('r') && place != nullptr) old = *place;
  const BlockMove move(AsBlock(old));
  const Word result = Original<AnyCall>(call.hook)(
      words[0], words[1], words[2], words[3], words[4], words[5]);
  const bool returns_error = call.Has('o') || call.Has('r');
  if (returns_error ? place == nullptr || static_cast<int>(result) != 0
                    : result == 0) {
    move.Failed();
    return result;
  }
  const void* block = AsBlock(returns_error ? *place : result);
  if (old != 0) {
    move.Done(block, size, sampled, mimalloc_source);
  } else if (sampled && block != nullptr) {
    RecordBlock(block, size, mimalloc_source);
  }
  return result;
}

template <size_t kRow>
[[gnu::always_inline]] inline size_t SizeFor(const Word (&words)[6]) {
  constexpr OwnCall kCall = kOwnCalls[kRow];
  if constexpr (kCall.Has('t')) {
    const auto* text = reinterpret_cast<const char*>(words[kCall.Find('t')]);
    if (text == nullptr) return 0;
    if constexpr (kCall.Has('l')) {
      return strnlen(text, words[kCall.Find('l')]) + 1;
    }
    return strlen(text) + 1;
  } else if constexpr (kCall.Has('n')) {
    size_t bytes;
    return __builtin_mul_overflow(words[kCall.Find('n')],
                                  words[kCall.Find('s')], &bytes)
               ? SIZE_MAX
               : bytes;
  } else if constexpr (kCall.Has('s')) {
    return words[kCall.Find('s')];
  } else {
    return 0;
  }
}

// Out of line, so that the fast path needs no frame.
template <size_t kRow, bool kAtSamplePoint>
[[gnu::noinline]] Word SlowPath(Word a, Word b, Word c, Word d, Word e,
                                Word f) {
  const Word words[] = {a, b, c, d, e, f};
  return CallWithCare(kOwnCalls[kRow], words, SizeFor<kRow>(words),
                      kAtSamplePoint);
}

template <size_t kRow>
Word Hooked(Word a, Word b, Word c, Word d, Word e, Word f) {
  constexpr OwnCall kCall = kOwnCalls[kRow];
  const Word words[] = {a, b, c, d, e, f};
  if constexpr (kCall.Has('s') || kCall.Has('t')) {
    if (ReachesSamplePoint(SizeFor<kRow>(words))) {
      return SlowPath<kRow, true>(a, b, c, d, e, f);
    }
  }
  if constexpr (kCall.Has('r')) return SlowPath<kRow, false>(a, b, c, d, e, f);
  constexpr int kBlock = std::max(kCall.Find('p'), kCall.Find('f'));
  if constexpr (kBlock >= 0) {
    if (MayBeRecorded(AsBlock(words[kBlock]))) {
      return SlowPath<kRow, false>(a, b, c, d, e, f);
    }
  }
  return Original<AnyCall>(kCall.hook)(a, b, c, d, e, f);
}

bool ForgetPage(const void* /*heap*/, const PageArea* area, void* /*block*/,
                size_t /*size*/, void* /*argument*/) {
  heap_profile.ForgetWithin({area->blocks, area->blocks + area->committed});
  return true;
}

bool ForgetHeap(void* heap, void* /*argument*/) {
  visit_heap(heap, /*each_block=*/false, ForgetPage, nullptr);
  return true;
}

void DestroyHeap(void* heap) {
  if (heap != nullptr && visit_heap != nullptr &&
      (indestructible_heap == nullptr || heap != indestructible_heap())) {
    ForgetHeap(heap, nullptr);
  }
  Original<decltype(DestroyHeap)>("mi_heap_destroy")(heap);
}

void DestroySubprocess(void* subprocess) {
  if (subprocess != nullptr && mi_subproc_visit_heaps != nullptr &&
      mi_subproc_main != nullptr && subprocess != mi_subproc_main()) {
    mi_subproc_visit_heaps(subprocess, ForgetHeap, nullptr);
  }
  Original<decltype(DestroySubprocess)>("mi_subproc_destroy")(subprocess);
}

bool KnowsEveryEndingCall(const LoadedObject& library) {
  return std::ranges::none_of(library.symbols(), [&](const Elf64_Sym& symbol) {
    const std::string_view name = library.strings().data() + symbol.st_name;
    if (!name.starts_with("mi_") || name == "mi_register_deferred_free") {
      return false;
    }
    for (const std::string_view word :
         {"free", "realloc", "recalloc", "rezalloc", "destroy"}) {
      if (name.find(word) != std::string_view::npos) {
        return std::ranges::find(kBackendHooks, name) ==
               std::end(kBackendHooks);
      }
    }
    return false;
  });
}

template <size_t... kRows>
void Relink(const link_map& object, std::index_sequence<kRows...>) {
  RelinkHooks(object, {{"mi_heap_destroy", DestroyHeap},
                       {"mi_subproc_destroy", DestroySubprocess},
                       {kOwnCalls[kRows].hook, Hooked<kRows>}...});
}

}  // namespace

void InterposeMimallocCalls(const link_map& object, BlockSource source) {
  const LoadedObject library(object);
  Bind(library, "mi_heap_visit_blocks", visit_heap);
  Bind(library, "mi_subproc_visit_heaps", mi_subproc_visit_heaps);
  Bind(library, "mi_subproc_main", mi_subproc_main);
  Bind(library, "mi_heap_main", indestructible_heap);
  if (indestructible_heap == nullptr) {
    Bind(library, "mi_heap_get_backing", indestructible_heap);
  }
  mimalloc_source = source;
  samples_own_calls = visit_heap != nullptr && KnowsEveryEndingCall(library);
  Relink(object, std::make_index_sequence<std::size(kOwnCalls)>());
}

}  // namespace heldmem
