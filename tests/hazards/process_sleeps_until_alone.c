// A program can sleep until the threads that it started have ended.
#include "hazard.h"
#include "tasks.h"

int main(void) {
  start_load();
  stop_load();
  for (double end = now() + PATIENCE_SECONDS; tasks_with("Name:") > 1;
       usleep(50000)) {
    CHECK(now() < end, "a thread stayed");
  }
}
