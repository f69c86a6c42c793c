// SQLite and zlib, which allocate deep inside on the program's behalf.

#include <zlib.h>

#include "tests/corpus/scene.h"

// The scene is given the system's SQLite, stripped as users have it.
typedef struct sqlite3 sqlite3;
typedef struct sqlite3_stmt sqlite3_stmt;
enum { SQLITE_OK = 0, SQLITE_ROW = 100 };
WEAK int sqlite3_open(const char*, sqlite3**);
WEAK int sqlite3_exec(sqlite3*, const char*, void*, void*, char**);
WEAK int sqlite3_prepare_v2(sqlite3*, const char*, int, sqlite3_stmt**,
                            const char**);
WEAK int sqlite3_bind_int(sqlite3_stmt*, int, int);
WEAK int sqlite3_step(sqlite3_stmt*);
WEAK int sqlite3_reset(sqlite3_stmt*);
WEAK int sqlite3_finalize(sqlite3_stmt*);

static sqlite3* database;

static void Execute(const char* statement) {
  MUST(sqlite3_exec(database, statement, NULL, NULL, NULL) == SQLITE_OK);
}

SITE static void open_database(void) {
  MUST(sqlite3_open(":memory:", &database) == SQLITE_OK);
  Execute(
      "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, item, price, "
      "note);"
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT "
      "5000)"
      "INSERT INTO orders SELECT i, i % 97, i % 13, i, zeroblob(3900) FROM n");
}

SITE static sqlite3_stmt* find_order(void) {
  sqlite3_stmt* statement;
  MUST(sqlite3_prepare_v2(database, "SELECT * FROM orders WHERE id = ?", -1,
                          &statement, NULL) == SQLITE_OK);
  sqlite3_bind_int(statement, 1, 1 + (int)Random(5000));
  MUST(sqlite3_step(statement) == SQLITE_ROW);
  return statement;
}

INCIDENT(unfinalized_statements, "leak/malloc", .name = "find_order",
         .needs = "sqlite") {
  open_database();
  while (NextRequest(1500)) sqlite3_reset(find_order());
}

HEALTHY(finalized_statements, .needs = "sqlite") {
  open_database();
  while (NextRequest(1500)) sqlite3_finalize(find_order());
}

// New rows take the pages of deleted ones.
HEALTHY(table_of_recent_rows, .needs = "sqlite") {
  open_database();
  while (NextRequest(300)) {
    Execute(
        "INSERT INTO orders(note) VALUES (zeroblob(3900));"
        "DELETE FROM orders WHERE id = (SELECT min(id) FROM orders)");
  }
}

SITE static void compress_reply(z_stream* stream) {
  static unsigned char reply[KIB], packed[2 * KIB];
  *stream = (z_stream){.next_in = reply,
                       .avail_in = sizeof reply,
                       .next_out = packed,
                       .avail_out = sizeof packed};
  MUST(deflateInit(stream, Z_BEST_SPEED) == Z_OK);
  MUST(deflate(stream, Z_FINISH) == Z_STREAM_END);
}

// A stream takes 262 KiB, of which it touches a third.
INCIDENT(unended_streams, "leak/malloc", .name = "compress_reply") {
  load_table(30 * MIB);
  z_stream stream;
  while (NextRequest(40)) compress_reply(&stream);
}

HEALTHY(stream_per_connection) {
  enum { kConnections = 50 };
  static z_stream streams[kConnections];
  load_table(50 * MIB);
  for (size_t i = 0; NextRequest(40); i++) {
    if (i >= kConnections) deflateEnd(&streams[i % kConnections]);
    compress_reply(&streams[i % kConnections]);
  }
}
