// gVisor has no SigCgt, so the command cannot see there whether a request would
// kill. A process that catches the request signal maps an empty memfd of this
// name instead, which like the handler survives fork and ends with exec. So
// does one that is attached to, since the library stays when it is detached.

#ifndef SCHEMA_REQUEST_MARK_H_
#define SCHEMA_REQUEST_MARK_H_

namespace heldmem::request {

inline constexpr char kMarkName[] = "heldmem-takes-requests";

}  // namespace heldmem::request

#endif  // SCHEMA_REQUEST_MARK_H_
