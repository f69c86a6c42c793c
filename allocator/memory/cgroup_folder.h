// Finds the folder of the process's memory cgroup, in either version. That is
// slow, so it is remembered until the process is moved.

#ifndef HELDMEM_ALLOCATOR_MEMORY_CGROUP_FOLDER_H_
#define HELDMEM_ALLOCATOR_MEMORY_CGROUP_FOLDER_H_

#include <cstdint>
#include <string_view>

#include "base/file.h"
#include "base/text.h"

namespace heldmem {

using CgroupPath = Text<1024>;

class CgroupFolder {
 public:
  // `proc` is the process's folder in /proc. Needs about 24 KiB of stack.
  void Update(std::string_view proc);
  void Forget() { version_ = kNotLocated; }

  std::string_view path() const { return path_.view(); }  // Empty if none.
  uint32_t version() const { return version_; }
  bool charges_hugetlb() const { return charges_hugetlb_; }

  // Visits the folder, and then each ancestor's that can be seen.
  template <typename Visit>
  void ForEachUpwards(Visit visit) const {
    for (std::string_view folder = path();;
         folder = Prefix(folder, folder.rfind('/'))) {
      visit(folder);
      if (folder.size() <= mount_length_) return;
    }
  }

 private:
  static constexpr uint32_t kNotLocated = UINT32_MAX;

  bool Find(std::string_view proc);  // False if it could not look.

  uint32_t version_ = 0;
  CgroupPath group_;
  CgroupPath path_;
  size_t mount_length_ = 0;
  bool charges_hugetlb_ = false;
};

inline File OpenIn(std::string_view folder, std::string_view name) {
  return File::Open(Text<1100>(folder, '/', name).c_str());
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CGROUP_FOLDER_H_
