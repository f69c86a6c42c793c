// A read-only HTTP server that no client can hold up for long.

#ifndef HELDMEM_CLI_SERVE_HTTP_H_
#define HELDMEM_CLI_SERVE_HTTP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace heldmem::cli {

// Where it listens.
struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 9747;  // 0 for any that is free.

  std::string Text() const;
};

// "9747", "localhost:9747", "[::1]:9747", or ":9747" for every interface.
std::optional<Address> ParseAddress(std::string_view text);

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string> query;
  std::string host = {};  // As the client knows us.
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

// Gets GET and HEAD requests, on several threads at once.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// Calls `listening` with the address once it is bound. Returns only by throwing
// Error.
[[noreturn]] void ServeHttp(
    Address address, const HttpHandler& handler,
    const std::function<void(const Address&)>& listening);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_HTTP_H_
