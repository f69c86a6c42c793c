#include "base/seccomp.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>
#include <cstddef>
#include <vector>

#include "gtest/gtest.h"
#include "platform/cpu.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

using Filter = std::vector<sock_filter>;

constexpr sock_filter Load(uint32_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
}
constexpr sock_filter Return(uint32_t action) {
  return BPF_STMT(BPF_RET | BPF_K, action);
}
constexpr sock_filter SkipUnless(uint32_t value, uint8_t steps) {
  return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, steps);
}

// As libseccomp writes it: other architectures are killed.
Filter Denying(uint32_t call, uint32_t action) {
  return {Load(offsetof(seccomp_data, arch)),
          SkipUnless(cpu::kAuditArchitecture, 5),
          Load(offsetof(seccomp_data, nr)),
          BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 0x40000000, 3, 0),
          SkipUnless(call, 1),
          Return(action),
          Return(SECCOMP_RET_ALLOW),
          Return(SECCOMP_RET_KILL)};
}

FilterThreat Installing(Filter filter) {
  const sock_fprog program = {static_cast<uint16_t>(filter.size()),
                              filter.data()};
  return ThreatOf(SYS_prctl, std::array<uint64_t, 6>{
                                 PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                                 reinterpret_cast<uintptr_t>(&program)});
}

TEST(Seccomp, OnlyCallsOfOursThatAreFatalCount) {
  EXPECT_FALSE(Installing(Denying(SYS_execve, SECCOMP_RET_KILL)).to_jobs);
  EXPECT_FALSE(Installing(Denying(SYS_openat, SECCOMP_RET_ERRNO | 1)).to_jobs);
  EXPECT_TRUE(Installing(Denying(SYS_openat, SECCOMP_RET_KILL)).to_jobs);
  EXPECT_TRUE(Installing(Denying(SYS_clone, SECCOMP_RET_TRAP)).to_jobs);
  const FilterThreat threat = Installing(Denying(SYS_socket, SECCOMP_RET_KILL));
  EXPECT_TRUE(threat.to_replies);
  EXPECT_FALSE(threat.to_jobs || threat.to_alarm);
}

TEST(Seccomp, ATestOfAnArgumentMayGoEitherWay) {
  const Filter filter = {
      Load(offsetof(seccomp_data, nr)),   SkipUnless(SYS_mmap, 3),
      Load(offsetof(seccomp_data, args)), SkipUnless(7, 1),
      Return(SECCOMP_RET_KILL),           Return(SECCOMP_RET_ALLOW)};
  EXPECT_TRUE(MayKillFor(filter, SYS_mmap));
  EXPECT_FALSE(MayKillFor(filter, SYS_munmap));
}

TEST(Seccomp, AProbeIsNoThreatAndStrictModeIs) {
  using Arguments = std::array<uint64_t, 6>;
  EXPECT_FALSE(ThreatOf(cpu::kSysSeccomp, Arguments{1, 0, 0}).to_jobs);
  EXPECT_FALSE(ThreatOf(cpu::kSysSeccomp, Arguments{0, 1, 0}).to_jobs);
  EXPECT_TRUE(ThreatOf(cpu::kSysSeccomp, Arguments{0, 0, 0}).to_jobs);
  EXPECT_TRUE(ThreatOf(SYS_prctl, Arguments{PR_SET_SECCOMP, 1}).to_jobs);
}

}  // namespace
}  // namespace heldmem
