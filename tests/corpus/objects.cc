// C++ programs, whose blocks come from the standard library's containers.

#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "tests/corpus/scene.h"

namespace {

class Sessions {
 public:
  SITE void Open(size_t id) {
    by_age_.push_back(id);
    states_.emplace(id, std::string(2000, 's'));
  }

  void KeepNewest(size_t count) {
    for (; by_age_.size() > count; by_age_.pop_front()) {
      states_.erase(by_age_.front());
    }
  }

 private:
  std::list<size_t> by_age_;
  std::unordered_map<size_t, std::string> states_;
};

struct Widget {
  std::shared_ptr<Widget> child;
  std::shared_ptr<Widget> owner;
  char pixels[1500];
};

SITE std::shared_ptr<Widget> BuildDialog() {
  auto dialog = std::make_shared<Widget>();
  dialog->child = std::make_shared<Widget>();
  dialog->child->owner = dialog;
  return dialog;
}

class Metrics {
 public:
  SITE void Record() { samples_.emplace_back(); }
  void Flush() { samples_.clear(); }

 private:
  struct Sample {
    double values[128];
  };
  std::vector<Sample> samples_;
};

}  // namespace

INCIDENT(sessions_never_expire, "leak/malloc", .name = "Sessions::Open") {
  load_table(40 * MIB);
  Sessions sessions;
  for (size_t id = 0; NextRequest(2500); id++) sessions.Open(id);
}

HEALTHY(sessions_expire) {
  load_table(40 * MIB);
  Sessions sessions;
  for (size_t id = 0; NextRequest(5000); id++) {
    sessions.Open(id);
    sessions.KeepNewest(10000);
  }
}

INCIDENT(reference_cycles, "leak/malloc", .name = "BuildDialog") {
  while (NextRequest(1600)) BuildDialog();
}

HEALTHY(broken_cycles) {
  while (NextRequest(1600)) BuildDialog()->child->owner.reset();
}

INCIDENT(doubling_vector, "leak/malloc", .name = "Metrics::Record") {
  load_table(30 * MIB);
  Metrics metrics;
  while (NextRequest(4000)) metrics.Record();
}

HEALTHY(flushed_vector) {
  load_table(30 * MIB);
  Metrics metrics;
  for (size_t i = 0; NextRequest(8000); i++) {
    if (i % 15000 == 0) metrics.Flush();
    metrics.Record();
  }
}
