// Draws `heldmem top`. No text reaches the terminal unless it is printable.

#ifndef HELDMEM_CLI_TOP_SCREEN_H_
#define HELDMEM_CLI_TOP_SCREEN_H_

#include <ftxui/dom/elements.hpp>
#include <ftxui/screen/terminal.hpp>

#include "cli/top/cursor.h"
#include "cli/top/monitor.h"

namespace heldmem::cli {

// The whole screen. What is least needed goes first as it gets smaller.
ftxui::Element DrawScreen(const MonitorState& state, Cursor& cursor,
                          ftxui::Dimensions size);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_TOP_SCREEN_H_
