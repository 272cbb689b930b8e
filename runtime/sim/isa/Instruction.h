// A decoded instruction, and the decoders that make one of a statement.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_ISA_INSTRUCTION_H
#define FORGE_RUNTIME_SIM_ISA_INSTRUCTION_H

#include "runtime/sim/Wave.h"
#include "runtime/sim/isa/Statement.h"
#include <functional>

namespace forge::sim {

/// Where an instruction is counted. Waits and hints are not counted at all,
/// and memory instructions count themselves, by the addresses they touch.
enum class Unit : uint8_t { None, Scalar, Vector, Matrix };

struct Instruction {
  /// Called with Wave::Pc already past the instruction.
  std::function<void(Wave &)> Run;
  uint8_t Size = 4;
  Unit Executor = Unit::None;
  bool CrossesLanes = false;
  /// For how long a vector or matrix instruction occupies its unit.
  unsigned Cycles = 0;
  unsigned Flops = 0;
  Footprint Touches;
  ScalarEffects OnScalars;
  std::string Text;
};

// Each returns false, having taken nothing, if the mnemonic is not one of its.
bool decodeControl(Statement &S, Instruction &I);
bool decodeCacheControl(Statement &S, Instruction &I);
bool decodeScalarAlu(Statement &S, Instruction &I);
bool decodeScalarLoad(Statement &S, Instruction &I);
bool decodeCrossLane(Statement &S, Instruction &I);
bool decodeMatrix(Statement &S, Instruction &I);
bool decodeVectorAlu(Statement &S, Instruction &I);
bool decodeVectorMemory(Statement &S, Instruction &I);
bool decodeLds(Statement &S, Instruction &I);
/// The two halves of "v_dual_x ... :: v_dual_y ...".
void decodeDualIssue(Statement &X, Statement &Y, Instruction &I);

/// A scalar register or a constant, of 32 or 64 bits.
class ScalarSource {
public:
  ScalarSource() = default;
  ScalarSource(Statement &S, const Operand &From, bool Wide = false,
               bool Signed = false)
      : Slot(From.Kind == Operand::Scalar ? From.Index : uint16_t(Zero)),
        Wide(Wide), Constant(Wide ? From.bits64(Signed) : From.bits32()) {
    if (From.Kind == Operand::Vector || From.Negate || From.Absolute)
      S.reject("an operand is not a plain scalar");
  }
  uint64_t read(const Wave &W) const {
    return (Wide ? W.pair(Slot) : W.Scalars[Slot]) | Constant;
  }

private:
  uint16_t Slot = Zero;
  bool Wide = false;
  uint64_t Constant = 0;
};

/// Whether a list of names, separated by spaces, has this one.
inline bool listHas(llvm::StringRef List, llvm::StringRef Name) {
  for (; !List.empty(); List = List.split(' ').second)
    if (List.split(' ').first == Name)
      return true;
  return false;
}

} // namespace forge::sim

#endif
