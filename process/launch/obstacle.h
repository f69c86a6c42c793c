// Tells, before a program starts, that the loader will not preload into it.

#ifndef HELDMEM_PROCESS_LAUNCH_OBSTACLE_H_
#define HELDMEM_PROCESS_LAUNCH_OBSTACLE_H_

#include <optional>
#include <string>

namespace heldmem::reports {

struct Obstacle {
  std::string text;  // As in "/bin/x is statically linked".
  bool fatal;        // The program would not even start with the preload.
};

// Follows PATH and `#!` lines. Nothing if there is no known obstacle, or no
// such program.
std::optional<Obstacle> FindPreloadObstacle(const std::string& command);

}  // namespace heldmem::reports

#endif  // HELDMEM_PROCESS_LAUNCH_OBSTACLE_H_
