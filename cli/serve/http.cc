// This is the only file that includes cpp-httplib, which is slow to compile.

#include "cli/serve/http.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 256
#include <httplib.h>
#include <poll.h>

#include "util/clock.h"
#include "util/error.h"
#include "util/file.h"

namespace heldmem::cli {
namespace {

// docs/monitoring.md states these.
constexpr int64_t kRequestMillis = 3000;
constexpr int64_t kResponseMillis = 30'000;
constexpr size_t kMaxRequestBytes = 16 << 10;
constexpr size_t kMaxConnections = 256;

// The library's own timeouts start afresh with each byte, so a client that
// drips could stay for ever. These are deadlines for the whole.
class BoundedStream : public httplib::Stream {
 public:
  explicit BoundedStream(int socket) : socket_(socket) {}

  bool is_readable() const override { return false; }
  bool wait_readable() const override {
    return Await(POLLIN, start_millis_ + kRequestMillis);
  }
  bool wait_writable() const override {
    return Await(POLLOUT, response_deadline_);
  }
  bool is_peer_alive() const override { return true; }

  ssize_t read(char* bytes, size_t size) override {
    if (used_ == filled_) {
      if (filled_ == request_.size() || !wait_readable()) return -1;
      const ssize_t count = recv(socket_, request_.data() + filled_,
                                 request_.size() - filled_, MSG_DONTWAIT);
      if (count <= 0) return count;
      filled_ += count;
    }
    size = std::min(size, filled_ - used_);
    std::copy_n(request_.data() + used_, size, bytes);
    used_ += size;
    return static_cast<ssize_t>(size);
  }

  ssize_t write(const char* bytes, size_t size) override {
    if (response_deadline_ == 0) {
      response_deadline_ = NowMillis() + kResponseMillis;
    }
    size_t sent = 0;
    while (sent < size && wait_writable()) {
      const ssize_t count =
          send(socket_, bytes + sent, size - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN) break;
      sent += std::max<ssize_t>(count, 0);
    }
    return sent == size ? static_cast<ssize_t>(size) : -1;
  }

  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }
  time_t duration() const override { return NowMillis() - start_millis_; }

 private:
  bool Await(int16_t event, int64_t deadline) const {
    pollfd wanted = {socket_, event, 0};
    const int64_t left = deadline - NowMillis();
    return left > 0 && poll(&wanted, 1, static_cast<int>(left)) > 0;
  }

  const int socket_;
  const int64_t start_millis_ = NowMillis();
  int64_t response_deadline_ = 0;
  std::array<char, kMaxRequestBytes> request_;
  size_t filled_ = 0;
  size_t used_ = 0;
};

// A thread for each connection. The library's pool may leave one queued behind
// a slow client while it could start another thread.
class Threads : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> task) override {
    if (running_ >= kMaxConnections) return false;
    ++running_;
    try {
      std::thread([this, task = std::move(task)] {
        task();
        --running_;
      }).detach();
    } catch (const std::system_error&) {
      --running_;
      return false;
    }
    return true;
  }

  void shutdown() override {
    while (running_ > 0) poll(nullptr, 0, 10);
  }

 private:
  std::atomic<size_t> running_ = 0;  // Only the accepting thread adds to it.
};

// One request for each connection.
class BoundedServer : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override {
    const Descriptor owner(socket);
    BoundedStream stream(socket);
    bool closed = false;
    // Many ranges would multiply a response.
    return process_request(
        stream, "", 0, "", 0, /*close_connection=*/true, closed,
        [](httplib::Request& request) { request.ranges.clear(); });
  }
};

HttpResponse Answer(const httplib::Request& request,
                    const HttpHandler& handler) {
  if (request.method != "GET" && request.method != "HEAD") {
    return {405, "This server is read-only.\n"};
  }
  try {
    return handler({request.path,
                    {request.params.begin(), request.params.end()},
                    request.get_header_value("Host")});
  } catch (const std::exception& error) {
    return {500, std::string(error.what()) + "\n"};
  }
}

}  // namespace

void ServeHttp(Address address, const HttpHandler& handler,
               const std::function<void(const Address&)>& listening) {
  BoundedServer server;
  server.new_task_queue = [] { return new Threads; };
  server.set_payload_max_length(0);
  // The default, SO_REUSEPORT, would let a second server take half the scrapes.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_pre_routing_handler(
      [&handler](const httplib::Request& request, httplib::Response& response) {
        HttpResponse answer = Answer(request, handler);
        response.status = answer.status;
        if (answer.status == 405) response.set_header("Allow", "GET, HEAD");
        // Go's pprof shows the text of an error only if it has this.
        if (answer.status != 200) response.set_header("X-Go-Pprof", "1");
        response.set_header("X-Content-Type-Options", "nosniff");
        response.set_content(std::move(answer.body), answer.content_type);
        return httplib::Server::HandlerResponse::Handled;
      });

  errno = 0;
  int port = address.port;
  if (port == 0) {
    port = server.bind_to_any_port(address.host);
  } else if (!server.bind_to_port(address.host, port)) {
    port = -1;
  }
  if (port < 0) {
    const std::string what = "cannot listen on " + address.Text();
    if (errno == EADDRINUSE || errno == EACCES) throw SystemError(what);
    throw Error(what + ": that is no address of this machine");
  }
  address.port = static_cast<uint16_t>(port);
  listening(address);
  server.listen_after_bind();
  throw SystemError("cannot accept connections on " + address.Text());
}

}  // namespace heldmem::cli
