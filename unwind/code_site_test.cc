// DWARF and the code itself are two independent accounts of a frame. They are
// held against each other at every call in two real libraries.

#include "unwind/code_site.h"

#include <dlfcn.h>

#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "platform/loader/loaded_object.h"
#include "unwind/way_out.h"

namespace heldmem {
namespace {

using cpu::Instruction;
using cpu::Register;

class Library : public testing::TestWithParam<const char*> {
 protected:
  // Follows each exported function as far as its instructions are understood.
  std::vector<uintptr_t> ReturnAddresses() const {
    std::vector<uintptr_t> addresses;
    for (const Elf64_Sym& symbol : LoadedObject(object_).symbols()) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const uintptr_t start = object_.l_addr + symbol.st_value;
      for (uintptr_t pc = start; pc < start + symbol.st_size;) {
        const Instruction next = cpu::Decode(image_.From(pc));
        if (next.length == 0) break;
        pc += next.length;
        if (next.flow == Instruction::kCalls) addresses.push_back(pc);
      }
    }
    return addresses;
  }

  const link_map& object_ =
      *static_cast<link_map*>(dlopen(GetParam(), RTLD_NOW));
  const ElfLayout layout_ = ReadLoadedLayout(object_).value();
  const LoadedImage image_ = {layout_, object_.l_addr};
};

TEST_P(Library, DwarfGivesARuleAtEveryCall) {
  size_t known = 0;
  const std::vector<uintptr_t> addresses = ReturnAddresses();
  for (const uintptr_t pc : addresses) {
    known += FindCallFrame(image_, pc - 1) &&
             DescribeCode(image_, pc, false).rule.kind != FrameRule::kUnknown;
  }
  EXPECT_GT(addresses.size(), 3000);
  // The rest are in assembly that switches stacks.
  EXPECT_GE(known + 10, addresses.size());
}

TEST_P(Library, TheCodeAgreesWithDwarf) {
  size_t compared = 0;
  const std::vector<uintptr_t> addresses = ReturnAddresses();
  for (const uintptr_t pc : addresses) {
    const auto told = FindCallFrame(image_, pc - 1);
    const auto found = FollowWayOut(image_, pc, /*after_call=*/true).shape;
    if (!told || !found || told->shape.cfa_base != found->cfa_base) continue;
    ++compared;
    ASSERT_EQ(told->shape.cfa_offset, found->cfa_offset) << pc - object_.l_addr;
    for (const Register each : {Register::kPc, Register::kFp}) {
      // A function need not load a register that it has saved and not changed.
      if ((*found)[each].where != cpu::SavedRegister::kBelowCfa ||
          told->shape[each].where == cpu::SavedRegister::kLost) {
        continue;
      }
      ASSERT_EQ(told->shape[each], (*found)[each]) << pc - object_.l_addr;
    }
  }
  // Many of the others are on the way to an abort or a throw.
  EXPECT_GT(compared, addresses.size() / 2);
}

TEST_P(Library, DamagedTablesAreReadWithinTheModule) {
  std::vector<char> copy(layout_.extent.end);
  for (const auto& [range, flags] : layout_.segments) {
    if ((flags & PF_W) == 0) {
      image_.From(object_.l_addr + range.start)
          .copy(&copy[range.start], range.size());
    }
  }
  std::mt19937_64 random(1);
  const uint64_t tables = layout_.unwind_index.start + 12;
  for (size_t i = 0; i < (copy.size() - tables) / 50; ++i) {
    copy[tables + random() % (copy.size() - tables)] =
        static_cast<char>(random());
  }
  const auto bias = reinterpret_cast<uintptr_t>(copy.data());
  const std::vector<uintptr_t> addresses = ReturnAddresses();
  size_t found = 0;
  for (const uintptr_t pc : addresses) {
    found += FindCallFrame({layout_, bias}, pc - object_.l_addr + bias - 1)
                 .has_value();
  }
  EXPECT_LT(found, addresses.size());
}

INSTANTIATE_TEST_SUITE_P(Real, Library,
                         testing::Values("libc.so.6", "libstdc++.so.6"));

}  // namespace
}  // namespace heldmem
