// The program behind `heldmem top`, which has checked its arguments: the pid,
// then the period and the timeout in milliseconds, then pairs of an option and
// a value: --own, --skip, and --tree, --name or --cgroup, which go with that
// pid.

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <ftxui/component/component.hpp>
#include <ftxui/component/event.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <iostream>
#include <thread>
#include <utility>

#include "cli/common/output.h"
#include "cli/top/screen.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using ftxui::Event;

void Navigate(const Event& event, const std::vector<HolderRow>& rows,
              Cursor& cursor) {
  const int page = std::max(ftxui::Terminal::Size().dimy / 2, 1);
  const std::array<std::pair<Event, int>, 8> moves = {
      {{Event::ArrowUp, -1},
       {Event::Character('k'), -1},
       {Event::ArrowDown, 1},
       {Event::Character('j'), 1},
       {Event::PageUp, -page},
       {Event::PageDown, page},
       {Event::Home, -INT32_MAX},
       {Event::End, INT32_MAX}}};
  for (const auto& [key, steps] : moves) {
    if (event == key) cursor.Move(rows, steps);
  }
  const std::array<std::pair<Event, SortKey>, 5> sorts = {
      {{Event::Character('h'), SortKey::kHeld},
       {Event::Character('g'), SortKey::kGrowth},
       {Event::Character('a'), SortKey::kAllocation},
       {Event::Character('b'), SortKey::kBlocks},
       {Event::Character('n'), SortKey::kName}}};
  for (const auto& [key, sort] : sorts) {
    if (event == key) cursor.SortBy(sort);
  }
  if (event == Event::Escape || event == Event::ArrowLeft ||
      event == Event::Backspace ||
      (event == Event::Return && cursor.opened())) {
    cursor.Close();
  } else if (event == Event::Return || event == Event::ArrowRight) {
    cursor.Open(rows);
  }
}

void Interact(Monitor& monitor) {
  ftxui::ScreenInteractive screen = ftxui::ScreenInteractive::Fullscreen();
  screen.TrackMouse(false);  // So that text can be selected as usual.
  MonitorState state = monitor.State();
  Cursor cursor;
  const ftxui::Component view = ftxui::CatchEvent(
      ftxui::Renderer(
          [&] { return DrawScreen(state, cursor, ftxui::Terminal::Size()); }),
      [&](const Event& event) {
        if (event == Event::Character('q')) screen.Exit();
        if (event == Event::Character('s')) monitor.SaveSnapshot();
        Navigate(event, state.figures->rows, cursor);
        return false;
      });
  // FTXUI's own timer ends each wait within a fraction of a second.
  for (ftxui::Loop loop(&screen, view); !loop.HasQuitted();
       loop.RunOnceBlocking()) {
    MonitorState latest = monitor.State();
    if (latest.version == state.version) continue;
    state = std::move(latest);
    screen.PostEvent(Event::Custom);
  }
}

[[noreturn]] void Top(int count, char** arguments) {
  const auto number = [&](int i) {
    const std::optional<uint64_t> value =
        count >= 4 ? ParseNumber(arguments[i]) : std::nullopt;
    if (!value || *value > INT32_MAX) {
      throw Error("run this as `heldmem top PID`");
    }
    return static_cast<int>(*value);
  };
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0 ||
      Variable("TERM") == "dumb") {
    throw Error(
        "top needs a terminal, as from `docker exec -it`; `heldmem report PID` "
        "does not");
  }
  reports::Naming naming;
  std::optional<process::Scope> scope;
  for (int i = 4; i + 1 < count; i += 2) {
    using Kind = process::Scope::Kind;
    const std::string_view option = arguments[i];
    if (IsAny(option, {"--own", "--skip"})) {
      (option == "--own" ? naming.own : naming.skip)
          .emplace_back(arguments[i + 1]);
    } else {
      scope = {option == "--tree"   ? Kind::kTree
               : option == "--name" ? Kind::kName
                                    : Kind::kCgroup,
               number(1), arguments[i + 1]};
    }
  }
  Monitor monitor(number(1), std::move(scope), number(2), number(3),
                  std::move(naming));
  std::thread([&monitor] { monitor.Run(); }).detach();
  int status = 0;
  try {
    Interact(monitor);
  } catch (const std::exception& error) {
    Tell(error.what());
    status = 1;
  }
  for (const std::string& path : monitor.State().saved) {
    std::cout << Printable(path) << "\n";
  }
  std::cout.flush();
  // The monitor may be waiting for a process that does not answer.
  _exit(status);
}

}  // namespace

}  // namespace heldmem::cli

int main(int argc, char** argv) {
  prctl(PR_SET_NAME, "heldmem-top");  // It has the name of its loader.
  try {
    heldmem::cli::Top(argc, argv);
  } catch (const std::exception& error) {
    heldmem::cli::Tell(error.what());
  }
  return 1;
}
