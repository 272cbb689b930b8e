// Puts the shared variables that Forge has added, such as those of barriers,
// where they move none of the kernel's arrays. Swizzles that XOR a whole shared
// address count on the alignment that an array has on NVIDIA's GPUs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/KernelConfig.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

static uint64_t sizeOf(const GlobalVariable *G) {
  return G->getDataLayout().getTypeAllocSize(G->getValueType());
}

static GlobalVariable *reserve(Module &M, uint64_t Bytes, Align Alignment) {
  return createOwnWord(M, "forge.shared", Bytes, Alignment);
}

namespace {

class Layout {
public:
  /// The most aligned and the largest come first, as in LLVM's own layout.
  void append(MutableArrayRef<GlobalVariable *> Variables) {
    stable_sort(Variables, [](GlobalVariable *A, GlobalVariable *B) {
      return std::pair(A->getAlign().valueOrOne(), sizeOf(A)) >
             std::pair(B->getAlign().valueOrOne(), sizeOf(B));
    });
    for (GlobalVariable *G : Variables)
      append(G, sizeOf(G));
  }
  void append(GlobalVariable *G, uint64_t Bytes) {
    Offsets.emplace_back(G, alignTo(End, G->getAlign().valueOrOne()));
    End = Offsets.back().second + Bytes;
  }
  /// Moves the variables so that the layout starts at \p Base.
  void place(Constant *Base) {
    IRBuilder<> B(Base->getContext());
    for (auto [G, Offset] : Offsets) {
      G->replaceAllUsesWith(B.CreatePtrAdd(Base, B.getInt32(Offset)));
      G->eraseFromParent();
    }
  }

  uint64_t End = 0;

private:
  SmallVector<std::pair<GlobalVariable *, uint64_t>> Offsets;
};

} // namespace

/// A launch puts its dynamic bytes after the static ones. So the static size is
/// only reserved, and the layout starts with the LDS. The back end folds such
/// addresses into its instructions, and not those of variables.
static void placeAroundDynamic(Module &M, Layout &All, uint64_t DynamicBytes) {
  IRBuilder<> B(&*getKernel(M).getEntryBlock().getFirstInsertionPt());
  // This keeps the back end from moving local arrays into the LDS.
  auto *StaticEnd = new GlobalVariable(
      M, ArrayType::get(B.getInt8Ty(), 0), /*isConstant=*/false,
      GlobalValue::ExternalLinkage, nullptr, "forge.static.end", nullptr,
      GlobalValue::NotThreadLocal, AMDGPUAS::LOCAL_ADDRESS);
  StaticEnd->setAlignment(Align());
  Value *Used[] = {reserve(M, All.End - DynamicBytes, Align()), StaticEnd};
  B.CreateCall(Intrinsic::getOrInsertDeclaration(&M, Intrinsic::donothing), {},
               OperandBundleDef("ExplicitUse", Used));
  All.place(Constant::getNullValue(StaticEnd->getType()));
}

void forge::placeOwnWords(Module &M) {
  SmallVector<GlobalVariable *> Own, Static;
  GlobalVariable *Dynamic = nullptr;
  for (GlobalVariable &G : M.globals()) {
    if (!isSharedPointer(&G) || G.use_empty())
      continue;
    if (G.isDeclaration())
      Dynamic = &G;
    else
      (isOwnWord(G) ? Own : Static).push_back(&G);
  }
  // LLVM itself puts them after any larger array.
  bool MayPrecede = any_of(Own, [&](GlobalVariable *Word) {
    return Dynamic || any_of(Static, [&](GlobalVariable *Array) {
             return sizeOf(Array) >= 32 && sizeOf(Array) <= sizeOf(Word);
           });
  });
  if (!MayPrecede)
    return;

  Layout All;
  KernelConfig Config = getConfig(M);
  std::optional<unsigned> DynamicBytes = Config.DynamicSharedBytes;
  if (Dynamic && (!DynamicBytes || Config.ResidentSharedBytes)) {
    All.append(Own);
    return All.place(
        reserve(M, alignTo(All.End, BaseAlignment), BaseAlignment));
  }
  All.append(Static);
  if (Dynamic)
    All.append(Dynamic, *DynamicBytes);
  All.append(Own);
  if (Dynamic)
    placeAroundDynamic(M, All, *DynamicBytes);
  else
    All.place(reserve(M, All.End, BaseAlignment));
}
