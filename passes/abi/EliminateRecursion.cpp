// Turns recursion into a loop of the kernel, with an explicit stack, where its
// threads may wait, meet, or never return. Lanes cannot yield inside a call,
// but schedule-lanes can make them do so in a loop. Other recursion stays as it
// is.
//
// Each function becomes a step, which runs from a site (its entry, or the place
// after a call) to its next call or return, and leaves the next site's number.
//
//   int walk(Node *N) {            push(Root); site = 1;
//     ...                          while (site != 0)
//     X = walk(N->Left);     ->      switch (site) {
//     ...                            case 1: ...; push(N->Left), to return to 2
//     return Y;                      case 2: X = result; ...; pop(Y)
//   }                                }
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/CallStack.h"
#include "passes/abi/EndlessLoops.h"
#include "passes/abi/Passes.h"
#include "passes/import/math/Subnormals.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/CleanUp.h"
#include "passes/support/Rewrite.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace forge;

using FunctionSet = SetVector<Function *>;

static SmallVector<CallInst *> callsInto(Function &F,
                                         const FunctionSet &Callees) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Callees.contains(Call->getCalledFunction()))
      Calls.push_back(Call);
  return Calls;
}

static const Loop *findEndlessLoop(Function &F, LLVMPasses &Passes) {
  for (Loop *L : Passes.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (howLoopEnds(*L, Passes) == LoopEnd::MayNever)
      return L;
  return nullptr;
}

static bool mayInvolveOtherThreads(const Instruction &I) {
  return isObservable(I) || isa<FenceInst>(I) ||
         builtinOf(I).Convergence == BuiltinCall::Convergent;
}

/// CUDA has a warp's threads reach __syncthreads together, so calls with
/// nothing else in them can stay, and are then much faster.
static bool callsOnlySyncThreads(Module &M) {
  auto IsHarmless = [](Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    return (Callee && (canBeInterrupted(*Callee) ||
                       Callee->getIntrinsicID() ==
                           Intrinsic::nvvm_barrier_cta_sync_aligned_all)) ||
           !mayInvolveOtherThreads(I);
  };
  return all_of(make_filter_range(M, canBeInterrupted), [&](Function &F) {
    return isKernel(F) || all_of(instructions(F), IsHarmless);
  });
}

/// The functions in which a lane may have to yield, and their callers.
static FunctionSet findYieldingFunctions(Module &M, LLVMPasses &Passes) {
  Function &Kernel = getKernel(M);
  bool CanTrap = hasTrap(M);
  auto CanJoinKernel = [&](Function *F) {
    return F && F != &Kernel && canBeInterrupted(*F) && !F->isVarArg() &&
           !(F->hasFnAttribute(OwnModeAttribute) &&
             flushesSubnormals(*F) != flushesSubnormals(Kernel));
  };
  auto MayNeverEnd = [&](Function &F) {
    return CanTrap && CanJoinKernel(&F) && findEndlessLoop(F, Passes);
  };
  FunctionSet Found;
  if (callsOnlySyncThreads(M) && none_of(M, MayNeverEnd))
    return Found;
  CallGraph Graph(M);
  for (auto Cycle = scc_begin(&Graph); !Cycle.isAtEnd(); ++Cycle) {
    auto Members = filter_to_vector(
        map_to_vector(*Cycle, [](auto *Node) { return Node->getFunction(); }),
        CanJoinKernel);
    if (any_of(Members, [&](Function *F) {
          return !callsInto(*F, Found).empty() ||
                 (Cycle.hasCycle() &&
                  any_of(instructions(F), mayInvolveOtherThreads)) ||
                 MayNeverEnd(*F);
        }))
      Found.insert_range(Members);
  }
  return Found;
}

/// Most recursion of one call is only a loop. NVIDIA's compiler needs no stack
/// for that either.
static void inlineTailRecursion(FunctionSet &Functions, LLVMPasses &Passes) {
  // Callees come first.
  for (Function *F : to_vector(Functions)) {
    Passes.forget(*F);
    Passes.run(*F, "tailcallelim");
    if (!callsInto(*F, Functions).empty())
      continue;
    for (CallInst *Call : callsOf(*F->getParent(), F->getName())) {
      InlineFunctionInfo Info;
      if (Function *Caller = Call->getFunction();
          isKernel(*Caller) || Functions.contains(Caller))
        (void)InlineFunction(*Call, Info);
    }
    Functions.remove(F);
  }
}

static Align greatestAlignment(const FunctionSet &Functions) {
  Align Greatest(16);
  for (Function *F : Functions)
    for (Instruction &I : instructions(F))
      if (auto *Alloca = dyn_cast<AllocaInst>(&I))
        Greatest = std::max(Greatest, Alloca->getAlign());
  return Greatest;
}

namespace {

constexpr unsigned BackInKernel = 0;

struct Step {
  Function *Code = nullptr;
  /// The entry comes first.
  SmallVector<unsigned> Sites;
};

class RecursionEliminator {
public:
  RecursionEliminator(Function &Kernel, const FunctionSet &Functions)
      : Functions(Functions), Alignment(greatestAlignment(Functions)),
        InKernel(Kernel, Alignment) {
    for (Function *F : Functions)
      Steps[F].Sites = {NextSite++};
    for (Function *F : Functions)
      buildStep(*F);
  }

  void replaceWithLoop(CallInst &Call);

private:
  void buildStep(Function &F);
  void lowerInstruction(Instruction &I, Function &F, SwitchInst &Resume,
                        const CallStack &Stack);
  void allocateFrame(Function &F, SwitchInst &Resume, const CallStack &Stack);
  BasicBlock *lowerCall(CallInst &Call, unsigned ReturnSite,
                        const CallStack &Stack);

  const FunctionSet &Functions;
  Align Alignment;
  CallStack InKernel;
  DenseMap<Function *, Step> Steps;
  unsigned NextSite = BackInKernel + 1;
};

/// Returns the block in which the callee has returned. Its only predecessor is
/// the one in which the callee's frame was pushed.
BasicBlock *RecursionEliminator::lowerCall(CallInst &Call, unsigned ReturnSite,
                                           const CallStack &Stack) {
  Function &Callee = *Call.getCalledFunction();
  IRBuilder<> B(&Call);
  Stack.push(B, Call, Steps[&Callee].Sites.front(), ReturnSite);
  BasicBlock *Returned = Call.getParent()->splitBasicBlock(&Call, "returned");
  B.SetInsertPoint(&Call);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Stack.loadResult(B, Callee));
  Call.eraseFromParent();
  return Returned;
}

void RecursionEliminator::lowerInstruction(Instruction &I, Function &F,
                                           SwitchInst &Resume,
                                           const CallStack &Stack) {
  // These speak of one call of F, but all its calls are now one loop.
  I.setMetadata(LLVMContext::MD_alias_scope, nullptr);
  I.setMetadata(LLVMContext::MD_noalias, nullptr);
  IRBuilder<> B(&I);
  auto *Call = dyn_cast<CallInst>(&I);
  Intrinsic::ID Id = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  if (Call && Functions.contains(Call->getCalledFunction())) {
    unsigned Site = Steps[&F].Sites.emplace_back(NextSite++);
    BasicBlock *Returned = lowerCall(*Call, Site, Stack);
    Instruction *Onward = Returned->getSinglePredecessor()->getTerminator();
    IRBuilder<>(Onward).CreateRetVoid();
    Onward->eraseFromParent();
    return Resume.addCase(B.getInt32(Site), Returned);
  }
  if (builtinOf(I).isNvidiaMatrix()) {
    // Lanes no longer return from a call together.
    B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, B.getInt32(~0U))
        ->setConvergent();
    return;
  }
  if (auto *Return = dyn_cast<ReturnInst>(&I)) {
    Stack.pop(B, F, Return->getReturnValue());
    B.CreateRetVoid();
  } else if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
    Value *Bytes =
        B.CreateMul(B.CreateZExtOrTrunc(Alloca->getArraySize(), B.getInt64Ty()),
                    B.getInt64(F.getDataLayout().getTypeAllocSize(
                        Alloca->getAllocatedType())));
    Value *Address = Stack.allocate(B, Bytes);
    // See CallStackTypeName.
    B.CreateMemSet(Address, B.getInt8(0), Bytes, Alignment);
    I.replaceAllUsesWith(Address);
  } else if (Id == Intrinsic::stacksave) {
    I.replaceAllUsesWith(Stack.saveTop(B));
  } else if (Id == Intrinsic::stackrestore) {
    Stack.restoreTop(B, Call->getArgOperand(0));
  } else if (!isa<LifetimeIntrinsic, NoAliasScopeDeclInst>(I)) {
    return;
  }
  I.eraseFromParent();
}

/// Moves to the frame the step's allocas, and the values that outlive a call.
void RecursionEliminator::allocateFrame(Function &F, SwitchInst &Resume,
                                        const CallStack &Stack) {
  IRBuilder<> B(&Resume);
  uint64_t Start = Stack.headerBytes(F), End = Start;
  Value *Frame = Stack.addressOf(B, CallStack::Frame);
  auto MoveToFrame = [&](AllocaInst &Alloca) {
    End = alignTo(End, Alloca.getAlign());
    Alloca.replaceAllUsesWith(B.CreatePtrAdd(Frame, B.getInt32(End)));
    End += *Alloca.getAllocationSize(F.getDataLayout());
    Alloca.eraseFromParent();
  };
  for (Instruction &I : make_early_inc_range(*Resume.getParent()))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      MoveToFrame(*Alloca);
  uint64_t ArrayBytes = End - Start;

  DominatorTree Dominators(*Resume.getFunction());
  SmallVector<Instruction *> Outliving;
  for (Instruction &I : instructions(Resume.getFunction()))
    if (!all_of(I.uses(), [&](Use &U) { return Dominators.dominates(&I, U); }))
      Outliving.push_back(&I);
  for (Instruction *I : Outliving) {
    AllocaInst *Slot = DemoteRegToStack(*I);
    Slot->setAlignment(std::min(Slot->getAlign(), Alignment));
    for (User *Access : Slot->users())
      setLoadStoreAlignment(Access, Slot->getAlign());
    MoveToFrame(*Slot);
  }

  B.SetInsertPoint(&Resume.getDefaultDest()->front());
  Value *Locals = Stack.allocate(B, B.getInt64(End - Start));
  B.CreateMemSet(Locals, B.getInt8(0), ArrayBytes, Alignment);
}

void RecursionEliminator::buildStep(Function &F) {
  ValueToValueMapTy Copied;
  Function *Copy = CloneFunction(&F, Copied);
  IRBuilder<> B(F.getContext());
  Function *Code = Steps[&F].Code = Function::Create(
      FunctionType::get(B.getVoidTy(),
                        map_to_vector(InKernel.state(),
                                      [](Value *V) { return V->getType(); }),
                        /*isVarArg=*/false),
      GlobalValue::InternalLinkage, "step", F.getParent());
  Code->setSubprogram(Copy->getSubprogram());
  CallStack Stack = InKernel.within(*Code);

  BasicBlock *Body = &Copy->getEntryBlock();
  BasicBlock::iterator First = afterStaticAllocas(*Copy);
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "resume", Code));
  B.GetInsertBlock()->splice(B.GetInsertPoint(), Body, Body->begin(), First);
  auto Instructions = to_vector(make_pointer_range(instructions(Copy)));
  Code->splice(Code->end(), Copy);
  for (auto [Parameter, Own] : zip(F.args(), Copy->args()))
    Own.replaceAllUsesWith(Stack.loadArgument(B, Parameter));
  Copy->eraseFromParent();
  SwitchInst *Resume = B.CreateSwitch(Stack.get(B, CallStack::Site), Body);

  for (Instruction *I : Instructions)
    lowerInstruction(*I, F, *Resume, Stack);
  allocateFrame(F, *Resume, Stack);
}

void RecursionEliminator::replaceWithLoop(CallInst &Call) {
  report(Severity::Remark, Call,
         "this call runs as a loop with its own stack, so that its threads "
         "can make progress independently");
  FunctionSet Reached;
  Reached.insert(Call.getCalledFunction());
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (CallInst *Inner : callsInto(*Reached[Next], Functions))
      Reached.insert(Inner->getCalledFunction());

  IRBuilder<> B(&Call);
  InKernel.set(B, CallStack::Frame, B.getInt32(0));
  InKernel.set(B, CallStack::Top, B.getInt32(0));
  BasicBlock *Returned = lowerCall(Call, BackInKernel, InKernel);
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(B.getContext(), Name, Returned->getParent(),
                              Returned);
  };
  BasicBlock *Header = NewBlock("recursion"), *Latch = NewBlock("stepped");
  Returned->getSinglePredecessor()->getTerminator()->setSuccessor(0, Header);
  B.SetInsertPoint(Latch);
  B.CreateCondBr(B.CreateICmpEQ(InKernel.get(B, CallStack::Site),
                                B.getInt32(BackInKernel)),
                 Returned, Header);

  SwitchInst *Choice = nullptr;
  for (Function *F : Reached) {
    BasicBlock *Block = NewBlock("step");
    if (!Choice) {
      B.SetInsertPoint(Header);
      Choice = B.CreateSwitch(InKernel.get(B, CallStack::Site), Block);
    } else {
      for (unsigned Site : Steps[F].Sites)
        Choice->addCase(B.getInt32(Site), Block);
    }
    B.SetInsertPoint(Block);
    CallInst *Run = B.CreateCall(Steps[F].Code, InKernel.state());
    B.CreateBr(Latch);
    InlineFunctionInfo Info;
    (void)InlineFunction(*Run, Info, /*MergeAttributes=*/false);
  }
}

} // namespace

/// What is left keeps another denormal mode, or takes variable arguments.
static void refuseEndlessCalls(Module &M, LLVMPasses &Passes) {
  for (Function &F : make_filter_range(M, canBeInterrupted))
    if (const Loop *L = isKernel(F) ? nullptr : findEndlessLoop(F, Passes))
      report(Severity::Error, *L->getHeader()->getTerminator(),
             "a loop that may never end is not supported in a function with "
             "variable arguments or another -ftz, if the kernel can trap");
}

void forge::eliminateRecursion(Module &M) {
  if (count_if(M, canBeInterrupted) == 1)
    return;
  Function &Kernel = getKernel(M);
  bool CanTrap = hasTrap(M);
  {
    LLVMPasses Passes(M);
    FunctionSet Functions = findYieldingFunctions(M, Passes);
    if (!callsInto(Kernel, Functions).empty()) {
      inlineTailRecursion(Functions, Passes);
      if (auto Calls = callsInto(Kernel, Functions); !Calls.empty()) {
        RecursionEliminator Eliminator(Kernel, Functions);
        for (CallInst *Call : Calls)
          Eliminator.replaceWithLoop(*Call);
      }
      Passes.forget(Kernel);
      cleanUp(Kernel, Passes);
    }
  }
  eraseUnusedGlobals(M);
  LLVMPasses Passes(M);
  if (CanTrap)
    refuseEndlessCalls(M, Passes);
}
