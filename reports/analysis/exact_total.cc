#include "reports/analysis/exact_total.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <vector>

#include "reports/analysis/allocator_state.h"
#include "reports/snapshot/view.h"
#include "schema/musl_sizes.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// What the allocator adds to a block.
uint64_t OverheadOfBlock(uint64_t size, std::string_view allocator) {
  const auto round_up = [](uint64_t bytes, uint64_t step) {
    return (bytes + step - 1) / step * step;
  };
  if (allocator == "musl") return musl::RoundedSize(size) - size;
  if (allocator == "glibc") {
    return std::max<uint64_t>(round_up(size + 8, 16), 32) - size;
  }
  // The others have four classes to each doubling.
  return round_up(size, std::max<uint64_t>(std::bit_floor(size) / 4,
                                           size <= 8 ? 8 : 16)) -
         size;
}

int64_t ToSigned(double bytes) {
  return static_cast<int64_t>(std::clamp(bytes, -0x1p61, 0x1p61));
}

}  // namespace

Tally HeldFromMalloc(const Stack& stack) {
  if (stack.block_kind == BlockKind::kMallocBlock ||
      stack.block_kind == BlockKind::kOlderMemory) {
    return stack.held;
  }
  if (!IsPythonObject(stack.block_kind)) return {};
  const uint64_t own = std::min(stack.held.observed_bytes, stack.held.bytes);
  return {.objects = stack.held.Scaled(Ratio(own, stack.held.bytes)).objects,
          .bytes = own,
          .observed_bytes = own};
}

std::optional<Reconciliation> Reconcile(const Snapshot& snapshot) {
  if (!snapshot.ledger || snapshot.allocator.has_guest ||
      snapshot.process.is_attached) {
    return std::nullopt;
  }
  Tally total;
  double overhead = 0;
  double variance = 0;  // Of the total with its overhead.
  for (const Stack& stack : snapshot.stacks) {
    if (stack.block_kind == BlockKind::kPoolMemory) return std::nullopt;
    const Tally held = HeldFromMalloc(stack);
    total += held;
    if (held.objects == 0 || held.bytes == 0) continue;
    const double share = Real(OverheadOfBlock(held.bytes / held.objects,
                                              snapshot.allocator.name)) /
                         Ratio(held.bytes, held.objects);
    overhead += share * Real(held.bytes);
    variance += (1 + share) * (1 + share) * held.variance;
  }

  const double resident = Real(snapshot.ledger->malloc_in_use);
  const double expected = Real(total.bytes) + overhead;
  const double interval =
      Real(std::max(snapshot.sampling.interval, total.coarsest_interval));
  const double most_error = 3 * std::sqrt(variance + 2 * interval * interval);
  // Without a count, only what the samples cannot explain is called untouched.
  const std::optional<uint64_t> counted = CountedInUse(snapshot.allocator);
  double in_use = resident;
  if (counted) {
    in_use = std::max(resident, Real(*counted));
  } else if (expected - resident > most_error) {
    in_use = expected;
  }

  Reconciliation figures = {.held = total.bytes,
                            .resident = snapshot.ledger->malloc_in_use,
                            .overhead = ToSigned(overhead),
                            .untouched = ToSigned(resident - in_use),
                            .is_part = snapshot.sampling.goes_beyond_malloc};
  const int64_t rest = ToSigned(resident) - ToSigned(Real(total.bytes)) -
                       figures.overhead - figures.untouched;
  (std::abs(in_use - expected) <= most_error ? figures.sampling
                                             : figures.unseen) = rest;
  return figures;
}

std::string Explain(const Reconciliation& figures) {
  const auto [least, most] = std::minmax(figures.held, figures.resident);
  if (most - least < std::max(kMiB, most / 50)) return "";
  std::vector<std::pair<int64_t, std::string_view>> terms = {
      {figures.sampling, "sampling error"},
      {figures.untouched, "untouched"},
      {figures.overhead, "headers and rounding"},
      {figures.unseen, figures.unseen > 0 ? "in thread caches or not seen"
                                          : "freed meanwhile"}};
  const auto size_of = [](const auto& term) {
    return static_cast<uint64_t>(std::abs(term.first));
  };
  std::ranges::stable_sort(terms, std::greater<>(), size_of);
  std::vector<std::string> words;
  for (const auto& term : terms) {
    if (size_of(term) < (most - least) / 10) break;
    words.push_back(fmt::format("{}{} {}", term.first < 0 ? "-" : "+",
                                FormatSize(size_of(term)), term.second));
  }
  return fmt::format("From {} held{} to {} in use: {}.",
                     FormatSize(figures.held),
                     figures.is_part ? " in malloc" : "",
                     FormatSize(figures.resident), Join(words, ", "));
}

}  // namespace heldmem::reports
