// Puts off a loop's last MMAs until the next iteration, where they run while
// the wave waits for the barrier and for its first operands.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Edges.h"
#include "dialects/WarpOps.h"
#include "passes/analysis/Uniformity.h"
#include "passes/fragments/Emitter.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/Tiling.h"

namespace forge {
#define GEN_PASS_DEF_ROTATEMMAS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

static unsigned cyclesOf(MmaOp Mma, const KernelConfig &Config) {
  Tiling T = *Tiling::of(Mma, Config);
  return T.Instruction->Cycles << T.repeats(AxisM).size()
                               << T.repeats(AxisN).size()
                               << T.repeats(AxisK).size();
}

namespace {

/// For a loop that only its latch repeats or leaves.
class Rotator {
public:
  explicit Rotator(CFGLoop &Loop)
      : Loop(Loop), Header(Loop.getHeader()),
        Branch(Loop.getLoopLatch()->getTerminator()) {}

  /// The MMAs at the loop's end that can be put off, for about \p Cycles.
  SmallVector<MmaOp> lastMmas(unsigned Cycles,
                              const KernelConfig &Config) const;
  void rotate(ArrayRef<MmaOp> Mmas);

private:
  /// Null unless the rest of the iteration only passes \p Mma's result on.
  Value nextIterationsSum(MmaOp Mma) const;
  Value inNextIteration(Value Operand, uint64_t InFirst, Emitter &E);
  Block *splitExit();

  CFGLoop &Loop;
  Block *Header;
  Operation *Branch;
  DenseMap<std::pair<Value, uint64_t>, Value> Received;
};

} // namespace

Value Rotator::nextIterationsSum(MmaOp Mma) const {
  Value Sum;
  for (Operation *User : Mma->getUsers()) {
    if (!Loop.contains(User->getBlock()))
      continue;
    Value Next = isa<ToEdgeOp>(User) ? receivedFrom(User) : Value();
    if (!Next || *User->user_begin() != Branch ||
        (Next.getParentBlock() == Header && std::exchange(Sum, Next)))
      return {};
  }
  return Sum;
}

SmallVector<MmaOp> Rotator::lastMmas(unsigned Cycles,
                                     const KernelConfig &Config) const {
  auto All = llvm::to_vector(Branch->getBlock()->getOps<MmaOp>());
  SmallVector<MmaOp> Last;
  unsigned Taken = 0;
  for (MmaOp Mma : llvm::reverse(ArrayRef(All).take_back(All.size() / 2))) {
    if (Taken >= Cycles || !Mma.isPlain() || !nextIterationsSum(Mma))
      break;
    Taken += cyclesOf(Mma, Config);
    Last.insert(Last.begin(), Mma);
  }
  return Last;
}

Value Rotator::inNextIteration(Value Operand, uint64_t InFirst, Emitter &E) {
  Value &Next = Received[{Operand, InFirst}];
  if (Next)
    return Next;
  FragmentType Type = fragmentType(Operand);
  Value Sent;
  for (BlockOperand &Edge : Header->getUses()) {
    Emitter Before(Edge.getOwner());
    Sent = Before.create<ToEdgeOp>(
        Edge.getOwner() == Branch
            ? Operand
            : Before.create<SplatOp>(Type,
                                     Before.integer(Type.getBits(), InFirst)));
    passedAlong(Edge).append(Sent);
  }
  return Next = E.create<FromEdgeOp>(
             Type, Header->addArgument(Sent.getType(), Sent.getLoc()));
}

/// A block of its own, with the to_edge ops for it.
Block *Rotator::splitExit() {
  BlockOperand &Edge =
      Branch->getBlockOperands()[Branch->getSuccessor(0) == Header];
  Block *To = Edge.get();
  OpBuilder B(Branch);
  Block *Exit = B.createBlock(To);
  SuccessorOperands Passed = passedAlong(Edge);
  auto Leave =
      B.create<LLVM::BrOp>(Branch->getLoc(), Passed.getForwardedOperands(), To);
  Passed.erase(0, Passed.size());
  Edge.set(Exit);
  for (Value Operand : Leave.getOperands())
    if (auto Sent = Operand.getDefiningOp<ToEdgeOp>();
        Sent && Sent->hasOneUse())
      Sent->moveBefore(Leave);
  return Exit;
}

void Rotator::rotate(ArrayRef<MmaOp> Mmas) {
  auto Sums = llvm::map_to_vector(
      Mmas, [&](MmaOp Mma) { return nextIterationsSum(Mma); });
  Emitter AfterLoop(&splitExit()->front());
  for (Value Sum : Sums)
    Sum.getDefiningOp()->moveBefore(&Header->front());
  Emitter E(Sums.front().getDefiningOp()->getNextNode());
  for (auto [Op, Sum] : llvm::zip_equal(Mmas, Sums)) {
    MmaOp Mma = Op;
    // The first iteration adds products of -0, which change no sum.
    uint64_t MinusZero = isInteger(Mma.getAFormat())
                             ? 0
                             : 1ULL << (Mma.getA().getType().getBits() - 1);
    Value A = inNextIteration(Mma.getA(), MinusZero, E);
    Value B = inNextIteration(Mma.getB(), 0, E);
    auto Late = cast<MmaOp>(E.clone(*Mma));
    Sum.replaceAllUsesWith(Late);
    Late.getAMutable().set(A);
    Late.getBMutable().set(B);
    Late.getCMutable().set(Sum);
    Mma.getResult().replaceUsesWithIf(Mma.getC(), [&](OpOperand &Use) {
      return Loop.contains(Use.getOwner()->getBlock());
    });
    Mma->remove();
    AfterLoop.insert(Mma);
  }
}

/// Whether each iteration waits at a barrier and then loads all its operands.
static bool startsIdle(CFGLoop &Loop) {
  auto IsSum = [](OpOperand &Use) {
    auto Mma = dyn_cast<MmaOp>(Use.getOwner());
    return Mma && &Use == &Mma.getCMutable();
  };
  return llvm::any_of(
             Loop.blocks(),
             [](Block *B) { return !B->getOps<BarrierOp>().empty(); }) &&
         llvm::all_of(
             Loop.getHeader()->getOps<FromEdgeOp>(),
             [&](FromEdgeOp In) { return llvm::all_of(In->getUses(), IsSum); });
}

namespace {

struct RotateMmas : forge::impl::RotateMmasBase<RotateMmas> {
  void runOnOperation() override {
    constexpr unsigned IdleCycles = 128;
    KernelConfig Config = getConfig(getOperation());
    // RDNA lacks the registers, and CDNA 4 has the LDS for more waves.
    if (!(Config.Gpu->Generation & (CDNA1 | CDNA2 | CDNA3)) ||
        Config.Mapping != WaveMapping::Wide)
      return markAllAnalysesPreserved();
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      ControlFlow Flow(Function);
      Uniformity Uniform(Function, Config);
      SmallVector<std::pair<CFGLoop *, SmallVector<MmaOp>>> Found;
      for (Block &B : Function)
        if (CFGLoop *Loop = Flow.loopOf(&B);
            Loop && Loop->isInnermost() && Loop->getLoopLatch() == &B &&
            Loop->getExitingBlock() == &B && B.getNumSuccessors() == 2 &&
            Uniform.hasAllLanes(Loop->getHeader()) &&
            Uniform.hasWarpUniformBranch(&B) && startsIdle(*Loop))
          Found.emplace_back(Loop, Rotator(*Loop).lastMmas(IdleCycles, Config));
      for (auto &[Loop, Mmas] : Found)
        if (!Mmas.empty()) {
          emitRemark(Mmas.front().getLoc())
              << "the loop's last " << Mmas.size()
              << " MMAs run while the next iteration waits for its operands";
          Rotator(*Loop).rotate(Mmas);
        }
    }
  }
};

} // namespace
