// Memory that outlives its mapping: memfds, tmpfs files and System V segments.

#include <fcntl.h>
#include <sys/shm.h>

#include "tests/corpus/scene.h"

#define FRAME (512 * KIB)
enum { kPerSecond = 11, kMostFrames = 4096 };

// Descriptors or segment ids, by the frame's number.
static int handles[kMostFrames];
static size_t segments;

static void Draw(int file) {
  MUST(file >= 0 && ftruncate(file, FRAME) == 0);
  void* frame = Mapped(mmap(NULL, FRAME, READ_WRITE, MAP_SHARED, file, 0));
  MUST(munmap(Touch(frame, FRAME), FRAME) == 0);
}

// The glibc that this is linked with is older than the function.
WEAK int memfd_create(const char* name, unsigned flags);

SITE static void make_frame(size_t number) {
  Draw(handles[number] = memfd_create("frame", 0));
}

static void CloseFrame(size_t number) { MUST(close(handles[number]) == 0); }

static const char* SharedName(size_t number) {
  return strrchr(SharedPath(number), '/');
}

SITE static void publish_frame(size_t number) {
  const int file = shm_open(SharedName(number), O_RDWR | O_CREAT, 0600);
  Draw(file);
  close(file);
}

static void UnlinkFrame(size_t number) {
  MUST(shm_unlink(SharedName(number)) == 0);
}

static void RemoveSegment(size_t number) {
  if (handles[number] >= 0) shmctl(handles[number], IPC_RMID, NULL);
  handles[number] = -1;
}

static void RemoveSegments(void) {
  for (size_t i = 0; i < segments; i++) RemoveSegment(i);
}

SITE static void make_segment(size_t number) {
  if (segments++ == 0) atexit(RemoveSegments);
  handles[number] = shmget(IPC_PRIVATE, FRAME, 0600);
  MUST(shmdt(Touch(Mapped(shmat(handles[number], NULL, 0)), FRAME)) == 0);
}

SITE static void spool_upload(size_t number) {
  const int file = open(SharedPath(number), O_WRONLY | O_CREAT, 0600);
  WriteBytes(file, FRAME);
  close(file);
}

static void RemoveUpload(size_t number) {
  MUST(unlink(SharedPath(number)) == 0);
}

// With `drop`, only the newest 10 MiB are kept.
static void Stream(void (*make)(size_t), void (*drop)(size_t)) {
  const size_t kept = 20;
  load_table(40 * MIB);
  for (size_t i = 0; i < kMostFrames && NextRequest(kPerSecond); i++) {
    if (drop != NULL && i >= kept) drop(i - kept);
    make(i);
  }
}

INCIDENT(memfds_never_closed, "leak/shared_memory", .name = "make_frame") {
  Stream(make_frame, NULL);
}

INCIDENT(shm_never_unlinked, "leak/shared_memory", .name = "publish_frame") {
  Stream(publish_frame, NULL);
}

INCIDENT(segments_never_removed, "leak/shared_memory", .name = "make_segment") {
  Stream(make_segment, NULL);
}

INCIDENT(tmpfs_files_pile_up, "leak/shared_memory", .name = "spool_upload") {
  Stream(spool_upload, NULL);
}

HEALTHY(ring_of_memfds) { Stream(make_frame, CloseFrame); }
HEALTHY(ring_of_shm) { Stream(publish_frame, UnlinkFrame); }
HEALTHY(ring_of_segments) { Stream(make_segment, RemoveSegment); }
HEALTHY(ring_of_tmpfs_files) { Stream(spool_upload, RemoveUpload); }

SITE static int open_trace(void) {
  return open(SharedPath(0), O_WRONLY | O_CREAT | O_APPEND, 0600);
}

INCIDENT(growing_tmpfs_file, "leak/shared_memory", .name = "open_trace") {
  load_table(40 * MIB);
  const int trace = open_trace();
  while (NextRequest(100)) WriteBytes(trace, 56 * KIB);
}

HEALTHY(truncated_tmpfs_file) {
  load_table(40 * MIB);
  const int trace = open_trace();
  for (size_t i = 0; NextRequest(100); i++) {
    if (i % 130 == 0) MUST(ftruncate(trace, 0) == 0);
    WriteBytes(trace, 56 * KIB);
  }
}
