// Where `heldmem serve` listens.

#ifndef HELDMEM_CLI_SERVE_ADDRESS_H_
#define HELDMEM_CLI_SERVE_ADDRESS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heldmem::cli {

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 9747;  // 0 for any that is free.

  std::string Text() const;
};

// "9747", "localhost:9747", "[::1]:9747", or ":9747" for every interface.
std::optional<Address> ParseAddress(std::string_view text);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_ADDRESS_H_
