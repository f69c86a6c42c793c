// The limit watch's decisions, as a function of its readings. It reads no file
// and no clock, so tests can play any history.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_LIMIT_PLAN_H_
#define HELDMEM_ALLOCATOR_TRIGGER_LIMIT_PLAN_H_

#include <cstdint>
#include <optional>

#include "allocator/memory/pressure.h"
#include "allocator/trigger/limit_levels.h"

namespace heldmem {

// What the limit watch does about one reading, and when it takes the next.
struct LimitPlan {
  bool wants_snapshot = false;
  // The program may be killed before that file is whole, or one that is still
  // being written, unless it waits.
  bool outruns_snapshot = false;
  // It is about to be, and no recent file would stand in for that one.
  bool is_last_chance = false;
  // Memory can grow with no call that we would see.
  bool wants_thread = false;
  uint64_t thread_rest_millis = 1000;
  // A thread of the program's that allocates checks again after this long, or
  // once demand has risen or fallen by this much.
  uint64_t rest_millis = 1000;
  uint64_t rise_bytes = 0;
  uint64_t fall_bytes = UINT64_MAX;
};

class LimitPlanner {
 public:
  struct ProcessState {
    uint64_t age_millis;  // Of the process.
    // What the program has asked for, whether it has touched it yet or not.
    uint64_t demand;
    uint64_t held;            // The part of that which came from malloc.
    uint64_t snapshot_bytes;  // What writing a snapshot may take.
    bool has_thread;
    bool is_writing;  // The last snapshot that a plan wanted is not done yet.
  };

  // `pressure` is nothing if there is no limit. Its threads are the program's.
  LimitPlan Plan(const std::optional<Pressure>& pressure,
                 const ProcessState& now);

 private:
  uint64_t ShortestRest(uint64_t used, const ProcessState& now);

  // Memory that may be reclaimable brings snapshots in case it is not, but
  // must not use up the levels of memory that surely is not.
  struct Levels {
    LimitLevels sure, possible;
  };
  // By Pressure::kills, since use may hover between throttling and the kill.
  Levels levels_[2];
  uint64_t last_demand_ = 0;
  // Half way from the last snapshot to the limit.
  uint64_t outruns_at_ = 0;
  // Ages at which the last snapshot was wanted, and the last that is done was.
  std::optional<uint64_t> wanted_millis_, written_millis_;
  uint64_t shortest_rest_millis_ = 0;
  uint64_t recent_peak_ = 0;
  uint64_t recent_peak_millis_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_LIMIT_PLAN_H_
