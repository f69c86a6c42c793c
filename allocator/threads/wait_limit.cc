#include "allocator/threads/wait_limit.h"

#include <algorithm>
#include <utility>

#include "allocator/host/host.h"
#include "allocator/host/sandbox.h"
#include "base/clock.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

// The lowest bit of a due time.
constexpr uint64_t kWriterWaits = 1;

bool IsWriter() { return Waits().writer == ThreadPointer(); }

void CountWork() {
  constexpr uint64_t kNanosPerReading = kNanosPerMilli / 4;
  if (Waits().due == 0) return Waits().counted_until.reset();
  const uint64_t now = MonotonicNanos();
  if (now < Waits().next_reading) return;
  Waits().next_reading = now + kNanosPerReading;
  const uint64_t worked = ThreadNanos();
  AddToWait(worked -
            std::exchange(Waits().counted_until, worked).value_or(worked));
}

std::optional<uint64_t> CountedNanosLeft() {
  const uint64_t due = Waits().due;
  const Pace::Hurry least =
      (due & kWriterWaits) != 0 ? Pace::kIfWriterWaits : Pace::kIfAnyoneWaits;
  if (due == 0 || Waits().pace.hurry < least) return std::nullopt;
  return due - std::min(due, Waits().waited.load());
}

bool GivesWay() {
  return Waits().pace.gives_way != nullptr && Waits().pace.gives_way();
}

}  // namespace

LimitedWait::LimitedWait(bool is_writer) {
  constexpr uint64_t kLongestMillis = 3'600'000;
  const uint64_t millis =
      std::min(ThisHost().settings.wait_millis, kLongestMillis);
  // An emulator takes that long to translate our code.
  if (millis == 0 || IsEmulated()) return;
  due_ = (Waits().waited + millis * kNanosPerMilli) & ~kWriterWaits;
  end_millis_ = MonotonicMillis() + millis;
  // The writer cannot put its time back later, as the others do.
  if (is_writer) Waits().due = due_ |= kWriterWaits;
  IsOver();
}

LimitedWait::~LimitedWait() { Waits().due.compare_exchange_strong(due_, 0); }

bool LimitedWait::IsOver() const {
  uint64_t none = 0;
  Waits().due.compare_exchange_strong(none, due_);
  return due_ != 0 && Waits().waited >= due_;
}

bool LimitedWait::HasLastedItsTime() const {
  return MonotonicMillis() >= end_millis_;
}

void AddToWait(uint64_t nanos) { Waits().waited += nanos; }

WriterShift::WriterShift() {
  Waits().writer = ThreadPointer();
  Waits().counted_until.reset();
  Waits().next_reading = 0;
  SetPace({});
  CountWork();
}

WriterShift::~WriterShift() {
  Waits().next_reading = 0;
  CountWork();
  Waits().writer = 0;
  // A handler may have jumped out of its wait.
  uint64_t due = Waits().due;
  if ((due & kWriterWaits) == 0) Waits().due.compare_exchange_strong(due, 0);
}

void SetPace(Pace pace) {
  if (!IsWriter()) return;
  Waits().pace = pace;
  Waits().reserve = 0;
}

void ReserveWait(uint64_t nanos) {
  if (IsWriter()) Waits().reserve = nanos;
}

std::optional<uint64_t> NanosLeftToWait() {
  if (!IsWriter()) return std::nullopt;
  CountWork();
  return CountedNanosLeft();
}

bool IsShortOfTime() {
  constexpr uint32_t kCallsPerCount = 16;
  if (!IsWriter()) return false;
  if (++Waits().calls % kCallsPerCount == 0) CountWork();
  return CountedNanosLeft().value_or(UINT64_MAX) <= Waits().reserve ||
         GivesWay();
}

bool IsOutOfTime() {
  return IsWriter() &&
         ((NanosLeftToWait() == 0 && (Waits().due & kWriterWaits) != 0) ||
          GivesWay());
}

}  // namespace heldmem
