// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/instructions/Table.h"
#include "passes/import/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

ArrayRef<const Opcode *> ptx::allOpcodes() {
  static const auto All = [] {
    std::vector<const Opcode *> Rows;
    for (Opcodes Family :
         {IntegerOpcodes, BitOpcodes, FloatOpcodes, ApproximateOpcodes,
          CompareOpcodes, ConvertOpcodes, MoveOpcodes, MemoryOpcodes,
          VideoOpcodes, WarpOpcodes, BarrierOpcodes, MatrixOpcodes,
          SparseAndScaledOpcodes, ByteTileOpcodes, WgmmaOpcodes, BulkOpcodes,
          ClusterOpcodes, ControlOpcodes, RefusedOpcodes})
      append_range(Rows, make_pointer_range(Family));
    return Rows;
  }();
  return All;
}

/// The rows of one opcode, the longest name first.
static ArrayRef<const Opcode *> findRows(StringRef Name) {
  static const auto ByOpcode = [] {
    StringMap<SmallVector<const Opcode *>> Map;
    for (const Opcode *Row : allOpcodes())
      Map[Row->Name.split('.').first].push_back(Row);
    for (auto &Entry : Map)
      stable_sort(Entry.second, [](const Opcode *L, const Opcode *R) {
        return L->Name.size() > R->Name.size();
      });
    return Map;
  }();
  auto Found = ByOpcode.find(Name);
  return Found == ByOpcode.end() ? ArrayRef<const Opcode *>() : Found->second;
}

static SmallVector<StringRef> selectingModifiers(const Opcode &Row) {
  SmallVector<StringRef> Modifiers;
  Row.Name.split('.').second.split(Modifiers, '.', -1, /*KeepEmpty=*/false);
  return Modifiers;
}

void ptx::lowerInstruction(Operation &Op) {
  ArrayRef<StringRef> Modifiers = Op.Source.Modifiers;
  if (any_of(Modifiers, needsNewerGpu))
    return Op.refuse("is not supported: " + NeedsNewerGpu);
  const StringRef *TypeName = find_if(Modifiers, findType);
  DataType T = TypeName == Modifiers.end() ? NoType : findType(*TypeName);

  TypeSet OtherTypes = NoType;
  for (const Opcode *Row : findRows(Op.opcode())) {
    SmallVector<StringRef> Selecting = selectingModifiers(*Row);
    if (!all_of(Selecting,
                [&](StringRef M) { return is_contained(Modifiers, M); }))
      continue;
    if (Row->Types && !(Row->Types & T)) {
      OtherTypes |= Row->Types;
      continue;
    }
    if (!Row->Lower)
      return Op.refuse("is not supported: " + Row->Note);
    if (Row->Capability &&
        getCapability(Op.function()).value_or(Sm90) < Row->Capability)
      return Op.refuse("needs sm_90; build with -arch=sm_90a");
    for (StringRef Modifier : Selecting)
      Op.take(Modifier);
    if (Row->Types)
      Op.T = Op.takeType(Row->Types);
    return Row->Lower(Op);
  }
  if (OtherTypes)
    Op.takeType(OtherTypes);
  else
    Op.refuse("is not a known instruction");
}
