// Tells HotSpot's own allocations from the program's, and what they are for.

#ifndef HELDMEM_REPORTS_ANALYSIS_JVM_PURPOSE_H_
#define HELDMEM_REPORTS_ANALYSIS_JVM_PURPOSE_H_

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <string>
#include "reports/analysis/profile.h"

namespace heldmem::reports {

enum class JvmPurpose {
  kCompiler,
  kGc,
  kClassLoading,
  kThreads,
  kJfr,
  kJvmti,
  kStartUp,
  kOther,
};

struct JvmNames {
  std::string_view key;      // In JSON.
  std::string_view label;    // Of a row.
  std::string_view subject;  // Of a sentence.
};

// In the order of JvmPurpose.
inline constexpr std::array<JvmNames, 8> kJvmPurposes = {{
    {"compiler", "JVM: compiler", "The JVM's compiler"},
    {"gc", "JVM: GC", "The JVM's garbage collector"},
    {"class_loading", "JVM: class loading", "The JVM's class loading"},
    {"threads", "JVM: threads", "The JVM's thread management"},
    {"jfr", "JVM: JFR", "The JVM's flight recorder"},
    {"jvmti", "JVM: JVMTI", "The JVM's tool interface (JVMTI)"},
    {"start_up", "JVM: start-up", "The JVM's start-up code"},
    {"other", "JVM: other", "Miscellaneous code in the JVM"},
}};

inline const JvmNames& NamesOf(JvmPurpose purpose) {
  return kJvmPurposes[static_cast<size_t>(purpose)];
}

// What a sentence calls a holder that has a `name` and may have a
// `jvm_purpose`.
std::string SubjectOf(const auto& holder) {
  return holder.jvm_purpose ? std::string(NamesOf(*holder.jvm_purpose).subject)
                            : holder.name;
}

// For each trace of a profile; empty where the memory is not the JVM's own.
using JvmPurposes = std::vector<std::optional<JvmPurpose>>;

JvmPurposes FindJvmPurposes(const Profile& profile, Jvm jvm);

// Whether this function of HotSpot allocates memory that its caller must free.
bool AllocatesForCaller(std::string_view function);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_JVM_PURPOSE_H_
