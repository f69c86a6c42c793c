#include "cli/top/screen.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "reports/analysis/figures.h"
#include "reports/render/sentences.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using ftxui::bold;
using ftxui::Color;
using ftxui::dim;
using ftxui::Element;
using ftxui::Elements;
using ftxui::hbox;

constexpr size_t kNarrowColumns = 72;
constexpr size_t kLeastTableLines = 6;
constexpr size_t kMostStacks = 100;

Element Tinted(Element element, Color tint) {
  return Variable("NO_COLOR").empty() ? ftxui::color(tint, std::move(element))
                                      : std::move(element);
}

std::string Right(const std::string& text, size_t columns) {
  return Padding(text, columns) + text;
}

std::string PerSecond(std::optional<double> bytes, bool with_sign) {
  if (!bytes) return "-";
  if (std::abs(*bytes) < 1) return "·";
  const char* sign = *bytes < 0 ? "-" : with_sign ? "+" : "";
  return sign + FormatSize(static_cast<uint64_t>(std::abs(*bytes))) + "/s";
}

// One line of the screen, cut at its edge. All text passes through here, so
// that none reaches the terminal unless it is printable.
class ScreenLine {
 public:
  explicit ScreenLine(size_t columns) : room_(columns) {}

  ScreenLine& Add(std::string_view text,
                  const ftxui::Decorator& style = ftxui::nothing) {
    if (room_ == 0) return *this;
    std::string shown = Ellipsize(Printable(text), room_);
    room_ -= std::min(room_, Columns(shown));
    parts_.push_back(style(ftxui::text(std::move(shown))));
    return *this;
  }

  Element Done() {
    parts_.push_back(ftxui::text(std::string(room_, ' ')));
    return hbox(std::move(parts_));
  }

 private:
  size_t room_;
  Elements parts_;
};

Element Alarming(Element element) {
  return Tinted(std::move(element), Color::Red);
}
Element Notable(Element element) {
  return Tinted(std::move(element), Color::Yellow);
}

class Painter {
 public:
  Painter(const MonitorState& state, Cursor& cursor, ftxui::Dimensions size)
      : state_(state),
        figures_(*state.figures),
        cursor_(cursor),
        columns_(std::max(size.dimx, 1)),
        height_(std::max(size.dimy, 1)) {}

  Element Paint() {
    Elements footer = Wrapped(
        Status(), 3,
        state_.exited || !state_.problem.empty() ? Notable : ftxui::nothing);
    footer.push_back(Keys());
    height_ -= std::min(height_ - 1, footer.size());
    AddHeader();
    if (const std::optional<std::string> holder = cursor_.opened()) {
      AddStacks(*holder);
    } else {
      AddIfRoom(VerdictLines());
      AddIfRoom(LedgerLines());
      AddTable();
    }
    lines_.resize(height_, ftxui::text(""));
    lines_.insert(lines_.end(), footer.begin(), footer.end());
    return ftxui::vbox(std::move(lines_));
  }

 private:
  ScreenLine NewLine() const { return ScreenLine(columns_); }
  size_t LinesLeft() const {
    return height_ - std::min(height_, lines_.size());
  }

  // Sections are set apart by an empty line.
  void AddIfRoom(const Elements& section) {
    if (section.empty() ||
        section.size() + 1 + kLeastTableLines > LinesLeft()) {
      return;
    }
    lines_.insert(lines_.end(), section.begin(), section.end());
    lines_.push_back(ftxui::text(""));
  }

  Elements Wrapped(const std::string& text, size_t most_lines,
                   const ftxui::Decorator& style) const {
    std::vector<std::string> lines(1);
    for (const std::string_view word : Split(text, " ")) {
      if (!lines.back().empty()) {
        const bool fits = Columns(Printable(lines.back() + " ") +
                                  Printable(word)) <= columns_;
        if (fits || lines.size() == most_lines) {
          lines.back() += " ";
        } else {
          lines.emplace_back();
        }
      }
      lines.back() += word;
    }
    Elements elements;
    for (const std::string& line : lines) {
      elements.push_back(NewLine().Add(line, style).Done());
    }
    return elements;
  }

  void AddHeader() {
    const reports::Snapshot& snapshot = figures_.snapshot;
    ScreenLine first = NewLine();
    first.Add(snapshot.process.program, bold)
        .Add(
            figures_.service
                ? " (" +
                      FormatCount(figures_.service->members.size(), "process") +
                      ")  " + snapshot.allocator.name
                : " (pid " + std::to_string(snapshot.process.pid) + ")  " +
                      snapshot.allocator.name + "  up " +
                      FormatDuration(reports::UptimeMillis(snapshot)));
    if (state_.resident) {
      first.Add("  " + FormatSize(*state_.resident) +
                (figures_.service ? " in all (PSS)" : " resident"));
    }
    if (const std::optional<reports::Limit> limit =
            reports::LimitOf(snapshot)) {
      first.Add(", limit " + FormatSize(limit->bytes));
    }
    lines_.push_back(first.Done());

    const HolderRow& total = figures_.total;
    ScreenLine second = NewLine();
    second.Add("Held ").Add(reports::SizeWithMargin(total.held), bold);
    if (total.growth && total.allocation) {
      second
          .Add(*total.growth == 0 ? "  no clear change"
                                  : "  " + PerSecond(total.growth, true))
          .Add(*total.allocation == 0
                   ? "  no allocation sampled"
                   : "  allocating " + PerSecond(total.allocation, false));
    }
    lines_.push_back(second.Done());
    if (LinesLeft() > kLeastTableLines) lines_.push_back(ftxui::text(""));
  }

  Elements VerdictLines() const {
    const bool leak = figures_.verdict.kind == reports::VerdictKind::kLeak;
    Elements lines =
        Wrapped(figures_.verdict.text, 2, leak ? Alarming : ftxui::nothing);
    for (const std::string& warning : figures_.warnings) {
      lines.push_back(NewLine().Add("Warning: " + warning, Notable).Done());
    }
    return lines;
  }

  // The largest parts that there is room for, in their usual order.
  Elements LedgerLines() const {
    constexpr size_t kLabelColumns = 24, kBarColumns = 16;
    std::vector<reports::LedgerRow> rows = figures_.ledger;
    std::deque<std::string> names;
    if (figures_.service) {
      for (const reports::Member& member : figures_.service->members) {
        rows.push_back(
            {"",
             names.emplace_back(Ellipsize(
                 std::to_string(member.pid) + " " + Printable(member.program),
                 kLabelColumns)),
             member.pss, member.pss_is_estimate, reports::WordFor(member)});
      }
    }
    uint64_t total = 0, rest = 0;
    for (const reports::LedgerRow& row : rows) total += row.bytes;
    const size_t most = std::max<size_t>(LinesLeft() * 2 / 5, 3);
    while (!rows.empty()) {
      const auto least =
          std::ranges::min_element(rows, {}, &reports::LedgerRow::bytes);
      if (least->bytes > 0 && rows.size() + (rest > 0 ? 1 : 0) <= most) break;
      rest += least->bytes;
      rows.erase(least);
    }
    if (rest > 0) rows.push_back({"", "the rest", rest, false, ""});

    Elements lines;
    for (const reports::LedgerRow& row : rows) {
      const std::string label(row.label);
      const std::string figures =
          "  " + label + Padding(label, kLabelColumns) +
          Right((row.estimated ? "~" : "") + FormatSize(row.bytes), 9) + "  ";
      const size_t bar = std::min(
          kBarColumns, columns_ - std::min(columns_, Columns(figures)));
      const size_t used = std::min(columns_, Columns(figures));
      lines.push_back(hbox(
          {ScreenLine(used).Add(figures).Done(),
           Tinted(ftxui::gauge(static_cast<float>(Ratio(row.bytes, total))),
                  Color::Blue) |
               ftxui::size(ftxui::WIDTH, ftxui::EQUAL, static_cast<int>(bar)),
           ScreenLine(columns_ - used - bar).Add(" " + row.note, dim).Done()}));
    }
    return lines;
  }

  void AddTable() {
    const bool wide = columns_ >= kNarrowColumns;
    ScreenLine heading = NewLine();
    const auto add_title = [&](SortKey key, const std::string& title,
                               size_t columns) {
      const bool chosen = key == cursor_.key();
      heading.Add(Right((chosen ? "▼" : " ") + title, columns),
                  chosen ? bold : dim);
    };
    add_title(SortKey::kHeld, "HELD", 9);
    heading.Add(Padding("", wide ? 11 : 6));
    add_title(SortKey::kGrowth, "GROWTH", 12);
    add_title(SortKey::kAllocation, "ALLOCATING", 12);
    if (wide) add_title(SortKey::kBlocks, "BLOCKS", 10);
    add_title(SortKey::kName, "NAME", 6);
    lines_.push_back(heading.Done());

    const std::vector<size_t> order = cursor_.Order(figures_.rows);
    const size_t position = cursor_.Position(figures_.rows, order);
    const size_t room = std::max<size_t>(LinesLeft(), 1);
    if (order.empty()) {
      lines_.push_back(NewLine().Add("  No sampled block is held.").Done());
    }
    for (size_t i = position / room * room; i < order.size() && LinesLeft() > 0;
         ++i) {
      const HolderRow& row = figures_.rows[order[i]];
      const std::string margin = row.held.bytes == 0 ? "" : Margin(row.held);
      ScreenLine line = NewLine();
      line.Add(i == position ? ">" : " ")
          .Add(Right(FormatSize(row.held.bytes), 8), bold)
          .Add(" " + margin + Padding(margin, 5), dim);
      if (wide) {
        line.Add(Right(
            reports::Percent(row.held.bytes, figures_.total.held.bytes), 5));
      }
      line.Add(Right(PerSecond(row.growth, true), 12))
          .Add(Right(PerSecond(row.allocation, false), 12));
      if (wide) line.Add(Right(std::to_string(row.blocks), 10));
      line.Add(row.suspect ? " !" : "  ", Alarming)
          .Add(row.name, row.suspect ? Alarming : ftxui::nothing);
      lines_.push_back(i == position ? ftxui::inverted(line.Done())
                                     : line.Done());
    }
  }

  Element FrameLine(const reports::Frame& frame) const {
    std::string where(BaseName(frame.file.empty() ? frame.module : frame.file));
    if (frame.line != 0) where += ":" + std::to_string(frame.line);
    if (frame.inlined) where += " (inlined)";
    return NewLine().Add("    ").Add(frame.name).Add("  " + where, dim).Done();
  }

  void AddStacks(const std::string& name) {
    const reports::Holders& holders = figures_.holders;
    const auto holder =
        std::ranges::find(holders.all, name, &reports::Holder::name);
    const std::vector<uint32_t> none;
    const std::vector<uint32_t>& traces =
        holder == holders.all.end() ? none : holder->traces;
    lines_.push_back(NewLine()
                         .Add(name, bold)
                         .Add(": " + FormatCount(traces.size(), "stack"))
                         .Done());

    // A frame, or else the trace that it heads. Only those in view are drawn.
    std::vector<std::pair<const reports::Trace*, const reports::Frame*>> items;
    for (size_t i = 0; i < std::min(traces.size(), kMostStacks); ++i) {
      const reports::Trace& trace = holders.profile.traces[traces[i]];
      items.emplace_back(&trace, nullptr);
      for (const uint32_t id : trace.frames) {
        items.emplace_back(&trace, &holders.profile.frames[id]);
      }
    }
    size_t i =
        cursor_.Scroll(items.size() - std::min(items.size(), LinesLeft()));
    for (; i < items.size() && LinesLeft() > 0; ++i) {
      const auto [trace, frame] = items[i];
      const reports::Estimate held = reports::EstimateIn(
          figures_.snapshot, reports::View::kHeld, trace->tally);
      lines_.push_back(
          frame != nullptr
              ? FrameLine(*frame)
              : NewLine()
                    .Add("  " + reports::SizeWithMargin(held), bold)
                    .Add(" held; " + FormatSize(trace->stack->allocated.bytes) +
                         " allocated since the start")
                    .Done());
    }
  }

  std::string Status() const {
    if (state_.exited) {
      return "The process has exited. These are its last figures.";
    }
    if (!state_.notice.empty()) return state_.notice;
    const std::string age =
        std::to_string((NowMillis() - state_.taken_millis) / 1000) + "s";
    if (!state_.problem.empty()) {
      return "Figures from " + age + " ago: " + state_.problem;
    }
    return "Figures from " + age + " ago, updated every " +
           FormatDuration(state_.period_millis) + ".";
  }

  Element Keys() const {
    using Key = std::pair<const char*, const char*>;
    const std::vector<Key> keys =
        cursor_.opened()
            ? std::vector<Key>{{"q", "quit"},
                               {"↑↓", "scroll"},
                               {"Esc", "back"},
                               {"s", "snapshot"}}
            : std::vector<Key>{{"q", "quit"},     {"Enter", "stacks"},
                               {"s", "snapshot"}, {"h", "held"},
                               {"g", "growth"},   {"a", "alloc"},
                               {"b", "blocks"},   {"n", "name"}};
    ScreenLine line = NewLine();
    for (const auto& [key, action] : keys) {
      line.Add(key, bold).Add(std::string(" ") + action + "  ", dim);
    }
    return line.Done();
  }

  const MonitorState& state_;
  const LiveFigures& figures_;
  Cursor& cursor_;
  const size_t columns_;
  size_t height_;  // Less the footer's, once that is known.
  Elements lines_;
};

}  // namespace

Element DrawScreen(const MonitorState& state, Cursor& cursor,
                   ftxui::Dimensions size) {
  return Painter(state, cursor, size).Paint();
}

}  // namespace heldmem::cli
