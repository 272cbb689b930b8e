// Tells each tensor copy the shape of its box, where the map is a kernel's
// argument, which the runtime has seen and no thread can change.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/hopper/Passes.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace forge;

/// 0 if it is not known.
static uint64_t findShape(Value *Map, const DataLayout &Layout) {
  APInt Offset(Layout.getIndexTypeSizeInBits(Map->getType()), 0);
  auto *Parameter = dyn_cast<Argument>(Map->stripAndAccumulateConstantOffsets(
      Layout, Offset, /*AllowNonInbounds=*/true));
  if (!Parameter)
    return 0;
  StringRef Shapes = Parameter->getAttributes()
                         .getAttribute(BoxShapesAttribute)
                         .getValueAsString();
  for (StringRef Entry : split(Shapes, ' '))
    if (uint64_t At, Shape; to_integer(Entry.split(':').first, At) &&
                            to_integer(Entry.split(':').second, Shape) &&
                            Offset == At)
      return Shape;
  return 0;
}

void forge::specialiseTensorCopies(Module &M) {
  for (CallInst *Copy : callsOf(M, Builtin::Library)) {
    if (builtinOf(*Copy).Suffix != TensorCopyName)
      continue;
    uint64_t Shape =
        findShape(Copy->getArgOperand(MapOperand), M.getDataLayout());
    Copy->setArgOperand(ShapeOperand, IRBuilder<>(Copy).getInt64(Shape));
    report(Severity::Remark, *Copy,
           Shape ? "this tensor copy is compiled for its box"
                 : "this tensor copy is a call that reads its box: the map is "
                   "not seen to be an argument of the launch");
  }
}
