#include "base/parse.h"
#include "cli/serve/http.h"
#include "util/text.h"

namespace heldmem::cli {

std::string Address::Text() const {
  const bool is_ipv6 = host.find(':') != host.npos;
  return (is_ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

std::optional<Address> ParseAddress(std::string_view text) {
  constexpr std::string_view kScheme = "http://";
  text = Trim(text);
  if (text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  if (text.ends_with('/')) text.remove_suffix(1);
  const size_t colon = text.rfind(':');
  const std::optional<uint64_t> port = ParseNumber(text.substr(colon + 1));
  if (!port || *port > UINT16_MAX) return std::nullopt;
  Address address;
  address.port = static_cast<uint16_t>(*port);
  if (colon == text.npos) return address;

  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']') && host.size() > 2) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":[]/ ") != host.npos) {
    return std::nullopt;
  }
  address.host = host.empty() ? "0.0.0.0" : host;
  return address;
}

}  // namespace heldmem::cli
