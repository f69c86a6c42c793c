#include "allocator/trigger/requests.h"

#include <errno.h>

#include <utility>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/memory/residency.h"
#include "allocator/snapshot/disk_budget.h"
#include "allocator/snapshot/reply.h"
#include "allocator/snapshot/snapshot_file.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "allocator/trigger/headroom.h"
#include "base/fork.h"
#include "base/log.h"
#include "schema/request.h"

namespace heldmem {
namespace {

using schema::Reason;

bool TellProgress(uint64_t token, uint64_t bytes) {
  ReplyChannel channel(token);
  if (channel.error() == 0) {
    channel.Send(request::Reply::kProgress, Text<24>(Decimal{bytes}).view());
  }
  return channel.error() != ECONNREFUSED;
}

// `token` is that of the command that wants a scan, or 0.
SnapshotLabel NextLabel(SnapshotSeries& series, Reason reason,
                        AllocatorCaller call_allocator, uint64_t token = 0) {
  const ProcessStart start = ThisProcessStart();
  SnapshotLabel label = {reason, start.wall_nanos, start.monotonic_nanos,
                         series.files + 1, call_allocator};
  if (token != 0) label.scan = {TellProgress, token};
  if (reason == Reason::kExit && ThisHost().settings.scans_at_exit) {
    label.scan.emplace();
  }
  return label;
}

// A thread that waits for a signal's file leaves others' snapshots as they are.
Pace::Hurry HurryOf(Reason reason) {
  if (reason == Reason::kExit) return Pace::kNever;
  return reason == Reason::kSignal ? Pace::kIfAnyoneWaits
                                   : Pace::kIfWriterWaits;
}

void LogFailure(std::string_view cause) {
  LogLine(Text<1000>("no snapshot written: ", cause).view());
}

constexpr std::string_view kNoHeadroom =
    "too little memory is left under the cgroup's limit";

void WriteFile(SnapshotSeries& series, const SnapshotLabel& label,
               SnapshotOutcome* outcome) {
  WriteSnapshotFile(label, outcome);
  if (!outcome->written) return;
  ++series.files;
  series.automatic_failure_logged = false;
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

bool WriteSnapshot(SnapshotSeries& series, Reason reason,
                   AllocatorCaller call_allocator) {
  constexpr uint32_t kMostInterruptions = 3;
  const uint32_t stops = StopCount();
  SetPace({HurryOf(reason)});
  SnapshotOutcome outcome;
  if (const SnapshotTurn turn(reason); turn) {
    WriteFile(series, NextLabel(series, reason, call_allocator), &outcome);
  } else if (IsAutomatic(reason)) {
    return true;
  } else {
    outcome.text.Append(kNoHeadroom);
  }
  if (reason == Reason::kSignal) series.stand_in = outcome.stand_in;
  if (!outcome.written && !IsOutOfTime() &&
      (StopCount() != stops || IsStandingAside()) &&
      ++series.interruptions < kMostInterruptions) {
    return false;
  }
  series.interruptions = 0;
  if (!outcome.written &&
      (!IsAutomatic(reason) ||
       !std::exchange(series.automatic_failure_logged, true))) {
    LogFailure(outcome.text.view());
  }
  return true;
}

void CompleteSnapshot(SnapshotSeries& series, AllocatorCaller call_allocator,
                      bool (*gives_way)()) {
  const std::optional<StandIn> stand_in = std::exchange(series.stand_in, {});
  if (!stand_in || !OnBareThread()) return;
  SetPace({.gives_way = gives_way});
  SnapshotLabel label = NextLabel(series, Reason::kSignal, call_allocator);
  label.sequence = stand_in->sequence;
  if (const SnapshotTurn turn(Reason::kSignal); turn) {
    ReplaceStandIn(label, *stand_in);
  }
}

void AnswerCommand(SnapshotSeries& series, uint64_t value,
                   AllocatorCaller call_allocator) {
  using request::Command;
  using request::Reply;
  const Command command = request::CommandOf(value);
  const bool scans =
      command == Command::kWriteScan || command == Command::kStreamScan;
  SetPace({scans || command == Command::kTrim ? Pace::kNever
                                              : HurryOf(Reason::kRequest)});
  ReplyChannel channel(request::TokenOf(value));
  if (channel.error() == ECONNREFUSED) return;  // It has stopped waiting.
  if (channel.error() != 0) {
    if (std::exchange(series.unanswered_request, value) == value) return;
    return LogFailure(
        Text<100>("cannot answer the heldmem command: ", Errno{channel.error()})
            .view());
  }
  if (command == Command::kTrim) return Trim(channel, call_allocator);
  const SnapshotTurn turn(Reason::kRequest);
  if (!turn) return channel.Send(Reply::kError, kNoHeadroom);
  const SnapshotLabel label =
      NextLabel(series, Reason::kRequest, call_allocator,
                scans ? request::TokenOf(value) : 0);
  switch (command) {
    case Command::kWriteScan:
    case Command::kWriteSnapshot: {
      SnapshotOutcome outcome;
      WriteFile(series, label, &outcome);
      if (!outcome.written) LogFailure(outcome.text.view());
      return channel.Send(outcome.written ? Reply::kPath : Reply::kError,
                          outcome.text.view());
    }
    case Command::kStreamScan:
    case Command::kStreamSnapshot: {
      const int error = EncodeSnapshot(label, channel).error;
      if (error != 0 && !channel.sent_data()) {
        channel.Send(Reply::kError, Text<100>(Errno{error}).view());
      }
      return;
    }
    default:
      channel.Send(Reply::kError,
                   "its libheldmem.so is older than this command");
  }
}

}  // namespace heldmem
