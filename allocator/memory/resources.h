// Records who makes each resource, and asks the kernel whether it is still
// there.
//
// No hook sees a resource end: a file goes with its last name, descriptor and
// mapping. So each new one has two old records checked, which keeps the table
// within about twice of what is there.

#ifndef HELDMEM_ALLOCATOR_MEMORY_RESOURCES_H_
#define HELDMEM_ALLOCATOR_MEMORY_RESOURCES_H_

#include <pthread.h>
#include <sys/stat.h>

#include <cstdint>
#include <optional>

#include "allocator/profile/resource.h"

namespace heldmem {

// For the hooks, after the call has succeeded. They leave errno alone.
void TrackThread(pthread_t thread);
void TrackChild(int pid);
void TrackSegment(int id);
// Returns whether the file is in memory. Only a new one is recorded.
bool TrackFile(int descriptor);

// The program has a seccomp filter that could kill it for waitid.
void StopAskingAboutChildren();

uint64_t KeyOfFile(const struct stat& file);
uint64_t KeyOfSegment(uint64_t id);
inline uint64_t BytesInFile(const struct stat& file) {
  return static_cast<uint64_t>(file.st_blocks) * 512;
}

// In /proc, in the program's table of descriptors.
Text<32> LinkOf(int descriptor);

// Nothing if the file is gone, or is no longer where it was made.
std::optional<uint64_t> BytesInFile(const Resource& file);

enum class LifeStage : uint8_t { kGone, kRunning, kEnded };

// Of any one child, if `pid` is 0. It reaps none.
LifeStage StageOfChild(int pid);

// A thread is kEnded until it is joined, or its stack is used again.
LifeStage StageOfThread(const Resource& thread);

// The kernel's id while it runs, 0 once it has ended, and nothing if it is
// gone.
std::optional<int32_t> IdOfThread(const Resource& thread);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_RESOURCES_H_
