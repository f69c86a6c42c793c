// JSON values from text that is not yet printable.

#ifndef HELDMEM_REPORTS_RENDER_JSON_VALUES_H_
#define HELDMEM_REPORTS_RENDER_JSON_VALUES_H_

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "reports/util/text.h"

namespace heldmem::reports {

using Json = nlohmann::ordered_json;

inline Json TextOrNull(std::string_view text) {
  return text.empty() ? Json() : Json(Printable(text));
}

inline Json Texts(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(Printable(text));
  return list;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_VALUES_H_
