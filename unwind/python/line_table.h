// Finds an instruction's line in the three kinds of table that CPython has had.

#ifndef HELDMEM_UNWIND_PYTHON_LINE_TABLE_H_
#define HELDMEM_UNWIND_PYTHON_LINE_TABLE_H_

#include <cstdint>

#include "platform/address_range.h"
#include "unwind/guarded_reader.h"

namespace heldmem {

// `offset` is in bytes of bytecode. An instruction that has no line gets that
// of the last one that has. Any table gives some answer.
uint32_t PythonLineAt(const GuardedReader& memory, int minor,
                      AddressRange table, int32_t first_line, int64_t offset);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_PYTHON_LINE_TABLE_H_
