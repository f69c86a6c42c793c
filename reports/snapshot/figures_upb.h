// Carries a snapshot's figures to and from upb. Both ways follow the schema,
// and name no figure.

#ifndef HELDMEM_REPORTS_SNAPSHOT_FIGURES_UPB_H_
#define HELDMEM_REPORTS_SNAPSHOT_FIGURES_UPB_H_

#include "reports/snapshot/figures.h"
#include "schema/snapshot.upb.h"

namespace heldmem::reports {

// Throws Error if the file breaks one of the schema's Rules.
void ReadFigures(const heldmem_Profile* profile, ProcessFigures& figures);

// `profile` then points into `figures`.
void WriteFigures(const ProcessFigures& figures, heldmem_Profile* profile,
                  upb_Arena* arena);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_FIGURES_UPB_H_
