// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/MeetingPlaces.h"
#include "dialects/MemoryOps.h"
#include "dialects/WarpOps.h"
#include "passes/analysis/Hazards.h"
#include "passes/support/OpKinds.h"

using namespace mlir;
using namespace forge;

// Lanes stay apart from a hazard until the program's own next meeting.
MeetingPlaces::MeetingPlaces(const Uniformity &Uniform) {
  SetVector<Block *> AfterBarrier, AfterOther;
  for (Hazard H : findHazards(Uniform.warp(), HazardScope::WithinWarp))
    (H.Cause == Hazard::Barrier ? AfterBarrier : AfterOther)
        .insert_range(H.Start->getSuccessors());
  for (SetVector<Block *> *Reached : {&AfterBarrier, &AfterOther})
    for (size_t I = 0; I < Reached->size(); ++I) {
      Block *B = (*Reached)[I];
      auto Meeting = llvm::find_if(*B, [&](Operation &Op) {
        return Op.hasTrait<WarpAligned>() ||
               (isa<BarrierOp>(Op) && Reached == &AfterOther &&
                Uniform.runsWholeWarp(B));
      });
      if (Meeting == B->end())
        Reached->insert_range(B->getSuccessors());
      if (!std::all_of(B->begin(), Meeting, [](Operation &Op) {
            return isLaneLocal(&Op) || wouldOpBeTriviallyDead(&Op);
          }))
        Parted.insert(B);
    }
}
