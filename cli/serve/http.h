// A read-only HTTP server that no client can hold up for long.

#ifndef HELDMEM_CLI_SERVE_HTTP_H_
#define HELDMEM_CLI_SERVE_HTTP_H_

#include <functional>
#include <map>
#include <string>

#include "cli/serve/address.h"

namespace heldmem::cli {

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string> query;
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
