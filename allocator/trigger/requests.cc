#include "allocator/trigger/requests.h"

#include <errno.h>

#include <utility>

#include "allocator/backend/backend.h"
#include "allocator/memory/residency.h"
#include "allocator/snapshot/disk_budget.h"
#include "allocator/snapshot/reply.h"
#include "allocator/snapshot/snapshot_file.h"
#include "base/clock.h"
#include "base/log.h"
#include "schema/request.h"

namespace heldmem {
namespace {

SnapshotLabel NextLabel(SnapshotSeries& series, schema::Reason reason,
                        AllocatorCaller call_allocator) {
  series.NoteStart();
  return {reason, series.start_wall_nanos, series.start_monotonic_nanos,
          series.files + 1, call_allocator};
}

void LogFailure(std::string_view cause) {
  LogLine(Text<1000>("no snapshot written: ", cause).view());
}

void WriteFile(SnapshotSeries& series, schema::Reason reason,
               AllocatorCaller call_allocator, SnapshotOutcome* outcome) {
  WriteSnapshotFile(NextLabel(series, reason, call_allocator), outcome);
  if (outcome->written) {
    ++series.files;
    series.automatic_failure_logged = false;
  } else if (!IsAutomatic(reason) ||
             !std::exchange(series.automatic_failure_logged, true)) {
    LogFailure(outcome->text.view());
  }
}

void Trim(ReplyChannel& channel, AllocatorCaller call_allocator) {
  using request::Reply;
  if (ThisBackend().controls.trim == nullptr) {
    return channel.Send(
        Reply::kError,
        Text<300>("heldmem does not know how to trim ", ThisBackend().name)
            .view());
  }
  const uint64_t before = ResidentBytesNow();
  if (!call_allocator([](void*) { ThisBackend().controls.trim(); }, nullptr)) {
    return channel.Send(Reply::kError,
                        "no thread came out of the allocator in time");
  }
  if (before == 0) {
    return channel.Send(Reply::kError,
                        "it was trimmed, but has no /proc to measure with");
  }
  channel.Send(
      Reply::kTrimmed,
      Text<48>(Decimal{before}, ' ', Decimal{ResidentBytesNow()}).view());
}

}  // namespace

void SnapshotSeries::NoteStart() {
  if (start_wall_nanos != 0) return;
  start_monotonic_nanos = MonotonicNanos();
  start_wall_nanos = WallNanos();
}

void WriteSnapshot(SnapshotSeries& series, schema::Reason reason,
                   AllocatorCaller call_allocator) {
  SnapshotOutcome outcome;
  WriteFile(series, reason, call_allocator, &outcome);
}

void AnswerCommand(SnapshotSeries& series, uint64_t value,
                   AllocatorCaller call_allocator) {
  using request::Command;
  using request::Reply;
  ReplyChannel channel(request::TokenOf(value));
  if (channel.error() == ECONNREFUSED) return;  // It has stopped waiting.
  if (channel.error() != 0) {
    if (std::exchange(series.unanswered_request, value) == value) return;
    return LogFailure(
        Text<100>("cannot answer the heldmem command: ", Errno{channel.error()})
            .view());
  }
  switch (request::CommandOf(value)) {
    case Command::kTrim:
      return Trim(channel, call_allocator);
    case Command::kWriteSnapshot: {
      SnapshotOutcome outcome;
      WriteFile(series, schema::Reason::kRequest, call_allocator, &outcome);
      return channel.Send(outcome.written ? Reply::kPath : Reply::kError,
                          outcome.text.view());
    }
    case Command::kStreamSnapshot: {
      const int error = EncodeSnapshot(
          NextLabel(series, schema::Reason::kRequest, call_allocator), channel);
      if (error != 0 && !channel.sent_data()) {
        channel.Send(Reply::kError, Text<100>(Errno{error}).view());
      }
      return;
    }
  }
  channel.Send(Reply::kError, "its libheldmem.so is older than this command");
}

}  // namespace heldmem
