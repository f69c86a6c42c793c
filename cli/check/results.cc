#include "cli/check/results.h"

#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <span>
#include <sstream>

#include "fmt/format.h"
#include "reports/render/json_values.h"
#include "reports/render/sentences.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using reports::Json;
using reports::ListOf;
using reports::TextOrNull;

std::string_view WordFor(Outcome::Status status) {
  constexpr std::string_view kWords[] = {"passed", "failed", "unknown"};
  return kWords[static_cast<size_t>(status)];
}

std::string StacksOf(const Outcome& outcome) {
  constexpr size_t kMostStacks = 20, kMostFrames = 30;
  std::string text;
  for (const Culprit& culprit :
       std::span(outcome.culprits)
           .first(std::min(outcome.culprits.size(), kMostStacks))) {
    text += fmt::format("\n  {}\n", culprit.text);
    for (const Culprit::Frame& frame :
         std::span(culprit.frames)
             .first(std::min(culprit.frames.size(), kMostFrames))) {
      text += fmt::format("      {}  {}\n", frame.function,
                          frame.line != 0
                              ? fmt::format("{}:{}", frame.file, frame.line)
                              : std::string(BaseName(frame.module)));
      if (frame.function == "main") break;
    }
  }
  if (outcome.culprits.size() > kMostStacks) {
    text += fmt::format(
        "\n  and {}\n",
        FormatCount(outcome.culprits.size() - kMostStacks, "smaller stack"));
  }
  return text;
}

Json CulpritKeys(const Culprit& culprit) {
  return {{"bytes", culprit.size.bytes},
          {"low", culprit.size.low},
          {"high", culprit.size.high},
          {"objects", culprit.objects},
          {"frames", ListOf(culprit.frames, [](const Culprit::Frame& frame) {
             return Json{{"function", frame.function},
                         {"file", TextOrNull(frame.file)},
                         {"line", frame.line != 0 ? Json(frame.line) : Json()},
                         {"module", TextOrNull(frame.module)}};
           })}};
}

Json OutcomeKeys(const Outcome& outcome) {
  return {{"bound", outcome.bound},
          {"result", WordFor(outcome.status)},
          {"text", outcome.text},
          {"value", outcome.status == Outcome::Status::kUnknown
                        ? Json()
                        : Json(outcome.value)},
          {"stacks", ListOf(outcome.culprits, CulpritKeys)}};
}

}  // namespace

bool CheckResults::Has(Outcome::Status status) const {
  return std::ranges::any_of(
      processes, [&](const CheckedProcess& each) { return each.Has(status); });
}

std::string_view CheckResults::Word() const {
  using Status = Outcome::Status;
  return WordFor(Has(Status::kFailed)                        ? Status::kFailed
                 : Has(Status::kUnknown) || !problem.empty() ? Status::kUnknown
                                                             : Status::kPassed);
}

std::string ResultsAsText(const CheckResults& results) {
  std::string text;
  reports::Tally suppressed;
  size_t failed = 0, unknown = 0;
  for (const CheckedProcess& checked : results.processes) {
    suppressed += checked.suppressed;
    const bool has_failed = checked.Has(Outcome::Status::kFailed);
    failed += has_failed ? 1 : 0;
    unknown += checked.Has(Outcome::Status::kUnknown) ? 1 : 0;
    for (const Outcome& outcome : checked.outcomes) {
      const bool passed = outcome.status == Outcome::Status::kPassed;
      if (passed && results.processes.size() > 1) continue;
      text +=
          fmt::format("{}{}: {}\n{}",
                      outcome.status == Outcome::Status::kFailed ? "\n" : "",
                      reports::Describe(checked.process), outcome.text,
                      passed ? "" : StacksOf(outcome));
    }
    if (has_failed) {
      text += fmt::format("\n  Snapshot: {}\n\n", Printable(checked.path));
    }
  }
  const std::string count = FormatCount(results.processes.size(), "process");
  text += !results.problem.empty() && failed == 0
              ? "heldmem: could not check: " + results.problem
          : failed > 0
              ? fmt::format("heldmem: check failed for {} of {}", failed, count)
          : unknown > 0 ? fmt::format(
                              "heldmem: no bound was seen to be passed, but {} "
                              "of {} could not be judged",
                              unknown, count)
                        : "heldmem: check passed for " + count;
  if (!suppressed.empty()) {
    text += fmt::format("; suppressed {} in {}", FormatSize(suppressed.bytes),
                        FormatCount(suppressed.objects, "block"));
  }
  return text + "\n";
}

std::string ResultsAsJson(const CheckResults& results) {
  const Json json = {
      {"result", results.Word()},
      {"problem", TextOrNull(results.problem)},
      {"command_status", results.command_status},
      {"processes",
       ListOf(results.processes, [](const CheckedProcess& checked) {
         return Json{{"program", Printable(checked.process.program)},
                     {"pid", checked.process.pid},
                     {"path", TextOrNull(checked.path)},
                     {"suppressed_bytes", checked.suppressed.bytes},
                     {"checks", ListOf(checked.outcomes, OutcomeKeys)}};
       })}};
  return json.dump(2) + "\n";
}

std::string ResultsAsJunit(const CheckResults& results) {
  namespace xml = boost::property_tree;
  xml::ptree document;
  xml::ptree& suite = document.add("testsuites.testsuite", "");
  suite.put("<xmlattr>.name", "heldmem");
  size_t tests = 0;
  const auto add_case = [&](const std::string& owner,
                            std::string_view name) -> xml::ptree& {
    ++tests;
    xml::ptree& test = suite.add("testcase", "");
    test.put("<xmlattr>.classname", owner);
    test.put("<xmlattr>.name", std::string(name));
    return test;
  };
  size_t failures = 0, skipped = 0;
  for (const CheckedProcess& checked : results.processes) {
    for (const Outcome& outcome : checked.outcomes) {
      xml::ptree& test =
          add_case(Printable(checked.process.program), outcome.bound);
      if (outcome.status == Outcome::Status::kPassed) continue;
      const bool has_failed = outcome.status == Outcome::Status::kFailed;
      ++(has_failed ? failures : skipped);
      test.add(has_failed ? "failure" : "skipped", StacksOf(outcome))
          .put("<xmlattr>.message", outcome.text);
    }
  }
  const std::string problem =
      results.command_status != 0
          ? fmt::format("the command ended with status {}",
                        results.command_status)
          : results.problem;
  if (!problem.empty()) {
    add_case("heldmem", "run").put("error.<xmlattr>.message", problem);
  }
  suite.put("<xmlattr>.tests", tests);
  suite.put("<xmlattr>.failures", failures);
  suite.put("<xmlattr>.errors", problem.empty() ? 0 : 1);
  suite.put("<xmlattr>.skipped", skipped);
  std::ostringstream text;
  xml::write_xml(text, document,
                 xml::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace heldmem::cli
