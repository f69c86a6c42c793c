// usage: PROGRAM            lists its scenes, one a line, with tabs
//        PROGRAM SCENE TAG  plays one, whose files in /dev/shm start with TAG

#include "tests/corpus/scene.h"

#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <time.h>

static struct Scene* scenes;
static const char* tag;
static unsigned random_state;
// In seconds. The length varies, so that seeds meet a cycle in every phase.
static double length, due;

void AddScene(struct Scene* scene) {
  scene->next = scenes;
  scenes = scene;
}

static double Now(void) {
  static double start;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
  if (start == 0) start = now;
  return now - start;
}

static void SleepOrExit(double seconds) {
  // Requests that are due meanwhile are handled together, which saves CPU.
  const double tick = 0.02;
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  char byte;
  if (poll(&input, 1, (int)(1000 * (seconds < tick ? tick : seconds))) > 0 &&
      read(STDIN_FILENO, &byte, 1) == 0) {
    exit(0);
  }
}

void Pause(double seconds) {
  static bool is_ready;
  due += seconds;
  for (;;) {
    const double now = Now();
    if (!is_ready && now >= length && due >= length) {
      is_ready = true;
      MUST(write(STDOUT_FILENO, "ready\n", 6) == 6);
    }
    if (now >= due) return;
    SleepOrExit((is_ready || due < length ? due : length) - now);
  }
}

SITE static void parse_request(void) {
  const size_t size = 64 + Random(4 * KIB);
  free(Touch(malloc(size), size));
}

bool NextRequest(double per_second) {
  Pause(1 / per_second);
  parse_request();
  return true;
}

double Elapsed(void) { return due; }

void Serve(void) {
  while (NextRequest(2000)) continue;
}

void Idle(void) {
  for (;;) Pause(3600);
}

size_t Random(size_t bound) { return (size_t)rand_r(&random_state) % bound; }

void* Touch(void* block, size_t size) {
  char* bytes = Keep(block);
  for (size_t at = 0; at < size; at += 4 * KIB) bytes[at] = 1;
  bytes[size - 1] = 1;
  return block;
}

void* Mapped(void* result) {
  MUST(result != MAP_FAILED);
  return result;
}

void WriteBytes(int file, size_t size) {
  static char bytes[64 * KIB];
  while (size > 0) {
    const ssize_t count =
        write(file, bytes, size < sizeof bytes ? size : sizeof bytes);
    MUST(count > 0 || errno == EINTR);
    if (count > 0) size -= count;
  }
}

int TemporaryFile(void) {
  char path[] = "data-XXXXXX";
  const int file = mkstemp(path);
  MUST(file >= 0 && unlink(path) == 0);
  return file;
}

static void RemoveSharedFiles(void) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "/dev/shm/%s-*", tag);
  glob_t found;
  if (glob(pattern, 0, NULL, &found) != 0) return;
  for (size_t i = 0; i < found.gl_pathc; i++) unlink(found.gl_pathv[i]);
}

const char* SharedPath(size_t number) {
  static char path[PATH_MAX];
  if (path[0] == '\0') atexit(RemoveSharedFiles);
  snprintf(path, sizeof path, "/dev/shm/%s-%zu", tag, number);
  return path;
}

SITE void load_table(size_t size) {
  const size_t row = 8 * KIB;
  for (size_t i = 0; i < size / row; i++) Touch(malloc(row), row);
}

static const char* OrEmpty(const char* text) { return text ? text : ""; }

int main(int argc, char** argv) {
  const struct Scene* scene = scenes;
  if (argc == 1) {
    for (; scene != NULL; scene = scene->next) {
      printf("%s\t%s\t%s\t%s\t%s\n", scene->title, scene->verdict,
             OrEmpty(scene->name), OrEmpty(scene->may_name),
             OrEmpty(scene->needs));
    }
    return 0;
  }
  while (scene != NULL && !Is(scene->title, argv[1])) scene = scene->next;
  MUST(argc == 3 && scene != NULL);
  tag = argv[2];
  random_state = atoi(OrEmpty(getenv("HELDMEM_SEED")));
  length = 6.25 + (double)Random(1500) / 1000;
  scene->play();
  return 1;  // A scene ends only with its input.
}
