#include <algorithm>
#include <cmath>

#include "reports/render/formats.h"
#include "reports/render/json_keys.h"

namespace heldmem::reports {
namespace {

int64_t PerSecond(double per_milli) {
  return std::llround(std::min(std::ceil(per_milli * 1000), 0x1p62));
}

Json MemberKeys(const Member& member) {
  const auto judged = [&](const Json& value) {
    return member.verdict ? value : Json();
  };
  return {
      {"pid", member.pid},
      {"parent_pid", member.parent_pid},
      {"program", Printable(member.program)},
      {"state", NameOf(member.state)},
      {"uptime_millis", member.age_millis},
      {"pss", member.pss},
      {"private", member.unshared},
      {"shared", member.resident - std::min(member.resident, member.unshared)},
      {"estimated", member.pss_is_estimate},
      {"own_held", judged(member.own_held)},
      {"bytes_per_second", judged(PerSecond(member.bytes_per_milli))},
      {"verdict", member.verdict ? FindingKeys(*member.verdict) : Json()},
      {"path", TextOrNull(member.path)}};
}

}  // namespace

Json FindingKeys(const Finding& finding) {
  return {{"kind", NameOf(finding.kind)},
          {"cause", NameOf(finding.cause)},
          {"name", TextOrNull(finding.name)},
          {"frames", Texts(finding.frames)},
          {"file", TextOrNull(finding.file)},
          {"line", finding.line != 0 ? Json(finding.line) : Json()},
          {"bytes", finding.bytes},
          {"bytes_per_second", PerSecond(finding.bytes_per_milli)},
          {"confidence", NameOf(finding.confidence)},
          {"text", Printable(Sentences(
                       {finding.text, finding.evidence, finding.next_step}))},
          {"headline", Printable(finding.text)},
          {"next_step", TextOrNull(finding.next_step)},
          {"scan",
           finding.proof == Finding::Proof::kNone
               ? Json()
               : Json(finding.proof == Finding::Proof::kLost ? "lost"
                                                             : "reachable")},
          {"pids", finding.pids},
          {"millis_to_limit", OrNull(finding.millis_to_limit)}};
}

Json ServiceKeys(const Report& report) {
  Json json = {{"service", nullptr}, {"descendants", nullptr}};
  if (const auto& [root, count, pss] = report.history.descendants; count > 0) {
    json["descendants"] = {{"processes", count}, {"pss", pss}};
  }
  if (report.service == nullptr) return json;
  const Service& service = *report.service;
  Json charged;
  for (const LedgerRow& row : service.charged) charged[row.key] = row.bytes;
  json["service"] = {{"pss", service.pss},
                     {"estimated", service.pss_is_estimate},
                     {"processes", ListOf(service.members, MemberKeys)},
                     {"charged", charged}};
  return json;
}

void RenderProcessesJson(const Service& service, const Sink& sink) {
  Json json = {{"processes", Json::array()},
               {"not_profiled",
                ListOf(LargeAndUnprofiled(service), [](const Member* member) {
                  return MemberKeys(*member);
                })}};
  for (const Member& member : service.members) {
    if (member.state != Member::State::kUnprofiled) {
      json["processes"].push_back(MemberKeys(member));
    }
  }
  sink(json.dump(2) + "\n");
}

}  // namespace heldmem::reports
