// The snapshot signal, shared with the program.
//
// Our handler stays installed, with the program's mask and flags. The program
// sees its own disposition, and its handler runs after the snapshot.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_SHARED_SIGNAL_H_
#define HELDMEM_ALLOCATOR_TRIGGER_SHARED_SIGNAL_H_

#include <signal.h>

namespace heldmem {

// Starts sharing `number`; 0 shares none.
void ShareSignal(int number);

bool IsSharedSignal(int number);

// sigaction, as the program sees it.
int ProgramSigaction(int number, const struct sigaction* action,
                     struct sigaction* old);

// An ignored signal stays ignored in a new program, but a caught one does not.
// While this lives, the signal is really ignored if the program thinks it is.
class InheritableDisposition {
 public:
  InheritableDisposition();
  ~InheritableDisposition();
  InheritableDisposition(const InheritableDisposition&) = delete;
  InheritableDisposition& operator=(const InheritableDisposition&) = delete;

 private:
  bool ignoring_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_SHARED_SIGNAL_H_
