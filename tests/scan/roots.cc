// Keeps blocks in every way that a program can, and loses others. A function's
// name says which it does, and each prints its bytes and blocks.
// usage: roots BLOCKS-OF-EACH

#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "tests/programs/program.h"

struct Node {
  Node* next;
  char text[1000];
};

namespace shop {
struct Order {
  virtual ~Order() = default;
  char text[500] = {};
};
struct Book {
  virtual ~Book() = default;
  std::vector<std::shared_ptr<Order>> orders;
};
Book* volatile book;
}  // namespace shop

namespace {

size_t count;
Node* volatile replies;
char* volatile interior;
volatile uintptr_t tagged;
volatile char packed[16];
thread_local Node* volatile local;
std::atomic<int> threads_ready = 0;
ucontext_t waiting_context;

[[gnu::always_inline]] inline Node* MakeList(const char* site) {
  Node* list = nullptr;
  for (size_t i = 0; i < count; ++i) {
    auto* node = static_cast<Node*>(Keep(calloc(1, sizeof(Node))));
    node->next = list;
    list = node;
  }
  Truth(site, count * sizeof(Node), count);
  return list;
}
#define LIST() MakeList(__func__)

// Where a compiler's spills would otherwise stay.
SITE void WipeStack() {
  volatile char below[16384];
  for (volatile char& byte : below) byte = 0;
}

Node** MapPage(int flags) {
  void* page =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  MUST(page != MAP_FAILED);
  return static_cast<Node**>(page);
}

}  // namespace

extern "C" {

SITE void lose_each() {
  for (size_t i = 0; i < count; ++i) memset(Keep(malloc(1000)), 1, 1000);
  Truth(__func__, count * 1000, count);
}
SITE void lose_list() { Keep(LIST()); }
SITE void lose_cycle() {
  Node* first = LIST();
  Node* last = first;
  while (last->next != nullptr) last = last->next;
  last->next = first;
  Keep(first);
}
SITE void lose_with_freed_table() {
  auto** table = static_cast<Node**>(Keep(calloc(1, 5000)));
  table[100] = LIST();
  free(Keep(static_cast<void*>(table)));
}
SITE void lose_large() {
  void* inner = Keep(malloc(40 * MIB));
  *static_cast<void* volatile*>(Keep(aligned_alloc(4096, 40 * MIB))) = inner;
  Truth(__func__, 80 * MIB, 2);
}
SITE void* lose_in_ended_thread(void* /*unused*/) {
  local = LIST();
  return nullptr;
}

SITE void keep_in_global() { replies = LIST(); }
SITE void keep_by_last_byte() {
  interior = reinterpret_cast<char*>(LIST() + 1) - 1;
}
SITE void keep_tagged() {
  tagged = reinterpret_cast<uintptr_t>(LIST()) | uint64_t{0xfffc} << 48 | 1;
}
SITE void keep_unaligned() {
  Node* list = LIST();
  memcpy(const_cast<char*>(packed) + 3, static_cast<void*>(&list),
         sizeof(void*));
}
SITE void keep_in_thread_local() { local = LIST(); }
SITE void keep_in_mapping() { *MapPage(MAP_PRIVATE) = LIST(); }
SITE void keep_in_shared() { *MapPage(MAP_SHARED) = LIST(); }
SITE void keep_protected() {
  Node** page = MapPage(MAP_PRIVATE);
  *page = LIST();
  MUST(mprotect(static_cast<void*>(page), 4096, PROT_NONE) == 0);
}
SITE void keep_unforked() {
  Node** page = MapPage(MAP_PRIVATE);
  *page = LIST();
  MUST(madvise(static_cast<void*>(page), 4096, MADV_DONTFORK) == 0);
}
SITE void keep_wiped() {
  constexpr int kWipeOnFork = 18;
  Node** page = MapPage(MAP_PRIVATE);
  *page = LIST();
  MUST(madvise(static_cast<void*>(page), 4096, kWipeOnFork) == 0);
}
SITE void keep_in_epoll() {
  epoll_event event = {EPOLLIN, {.ptr = LIST()}};
  MUST(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), &event) == 0);
}
SITE void keep_as_signal_stack() {
  const stack_t stack = {Keep(malloc(MIB)), 0, MIB};
  MUST(sigaltstack(&stack, nullptr) == 0);
  Truth(__func__, MIB, 1);
}
SITE void keep_in_far_end() {
  static Node** volatile table;
  table = static_cast<Node**>(Keep(calloc(1, 64 * MIB)));
  table[8 * MIB - 1] = LIST();
}
SITE void* keep_as_result(void* /*unused*/) {
  Node* list = LIST();
  ++threads_ready;
  return list;
}
SITE void* keep_on_stack(void* /*unused*/) {
  Node* volatile list = LIST();
  ++threads_ready;
  while (list != nullptr) pause();
  return nullptr;
}
SITE uintptr_t keep_in_register() {
  return ~reinterpret_cast<uintptr_t>(LIST());
}
SITE void* HoldInRegister(void* /*unused*/) {
  const uintptr_t hidden = keep_in_register();
  WipeStack();
  uintptr_t list = hidden;
  asm volatile("" : "+r"(list));
  list = ~list;
  asm volatile("" : "+r"(list));
  ++threads_ready;
  while (true) {
    usleep(100'000);
    asm volatile("" : "+r"(list));
  }
}
SITE void keep_under_coroutine(ucontext_t* coroutine) {
  Node* volatile list = LIST();
  swapcontext(&waiting_context, coroutine);
  Keep(list);
}
SITE void* RunCoroutineOnOwnStack(void* /*unused*/) {
  char stack[65536];
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {stack, 0, sizeof stack};
  makecontext(
      &coroutine,
      [] {
        for (++threads_ready;;) pause();
      },
      0);
  keep_under_coroutine(&coroutine);
  return nullptr;
}

SITE void keep_orders() {
  for (size_t i = 0; i < count; ++i) {
    shop::book->orders.push_back(std::make_shared<shop::Order>());
  }
}
SITE void open_book() { shop::book = new shop::Book; }

}  // extern "C"

int main(int words, char** word) {
  MUST(words == 2);
  count = strtoul(word[1], nullptr, 10);
  pthread_t thread;
  for (auto* body : {keep_on_stack, HoldInRegister, RunCoroutineOnOwnStack,
                     keep_as_result}) {
    MUST(pthread_create(&thread, nullptr, body, nullptr) == 0);
  }
  while (threads_ready < 4) usleep(1000);
  for (auto* scene : {open_book,
                      keep_orders,
                      keep_in_global,
                      keep_by_last_byte,
                      keep_tagged,
                      keep_unaligned,
                      keep_in_thread_local,
                      keep_in_mapping,
                      keep_in_shared,
                      keep_protected,
                      keep_unforked,
                      keep_wiped,
                      keep_in_epoll,
                      keep_as_signal_stack,
                      keep_in_far_end,
                      lose_each,
                      lose_list,
                      lose_cycle,
                      lose_with_freed_table,
                      lose_large}) {
    scene();
    WipeStack();
  }
  MUST(pthread_create(&thread, nullptr, lose_in_ended_thread, nullptr) == 0 &&
       pthread_join(thread, nullptr) == 0);
  while (Ready() != 0) {
  }
}
