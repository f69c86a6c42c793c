// Holds a thread's wait for the writer to HELDMEM_WAIT. Only the time that the
// writer takes counts, and not that in which the machine runs something else: a
// busy machine should not change a snapshot. Everything here may be called from
// a signal handler.

#ifndef HELDMEM_ALLOCATOR_THREADS_WAIT_LIMIT_H_
#define HELDMEM_ALLOCATOR_THREADS_WAIT_LIMIT_H_

#include <atomic>
#include <cstdint>
#include <optional>

namespace heldmem {

// Lives while a thread of the program's waits.
class LimitedWait {
 public:
  // `is_writer` if the thread does the work itself.
  explicit LimitedWait(bool is_writer = false);
  ~LimitedWait();
  LimitedWait(const LimitedWait&) = delete;
  LimitedWait& operator=(const LimitedWait&) = delete;

  bool IsOver() const;
  // Likewise, but all time counts.
  bool HasLastedItsTime() const;

 private:
  uint64_t due_ = 0;  // 0 for no limit.
  uint64_t end_millis_ = UINT64_MAX;
};

// Counts time that the writer spends asleep by choice, that another thread
// works for it, or that it will need for a step that cannot be broken off.
void AddToWait(uint64_t nanos);

// Makes the calling thread the writer. The calls below do nothing on any other.
class WriterShift {
 public:
  WriterShift();
  ~WriterShift();
  WriterShift(const WriterShift&) = delete;
  WriterShift& operator=(const WriterShift&) = delete;
};

// What a wait does to the snapshot that is being written.
struct Pace {
  enum Hurry : uint8_t {
    kNever,
    kIfWriterWaits,  // It then also fails when the time is up.
    kIfAnyoneWaits,
  };

  Hurry hurry = kNever;
  bool (*gives_way)() = nullptr;  // It fails if this says so.
};
void SetPace(Pace pace);

// How much of a wait to keep for writing the file.
void ReserveWait(uint64_t nanos);

// Nothing unless the snapshot must hurry.
std::optional<uint64_t> NanosLeftToWait();

// Whether only the reserve is left. Call it every few microseconds of work.
bool IsShortOfTime();

// Whether the snapshot must fail.
bool IsOutOfTime();

struct WaitState {
  // A clock that runs while anyone waits. It orders nothing.
  std::atomic<uint64_t> waited;
  // By that clock, when a waiting thread goes on; or 0. It orders nothing.
  std::atomic<uint64_t> due;
  // The thread pointer of the owner of the rest; or 0.
  std::atomic<uintptr_t> writer;
  Pace pace;
  uint64_t reserve = 0;
  std::optional<uint64_t> counted_until;  // By the writer's own clock.
  uint64_t next_reading = 0;
  uint32_t calls = 0;
};
// It is kept with the jobs' state, on a page that a fork wipes.
WaitState& Waits();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_THREADS_WAIT_LIMIT_H_
