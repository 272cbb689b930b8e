// The one pass that adds to a kernel's shared memory. Others ask for it with
// forge.shared_alloc, and place-own-words gives it its addresses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/AllocateSharedMemory.h"
#include "dialects/MemoryOps.h"
#include "passes/memory/Passes.h"
#include "passes/support/WaveBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_ALLOCATESHAREDMEMORY
#include "passes/memory/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;
using llvm::AMDGPUAS::LOCAL_ADDRESS;

/// One op of each name.
static llvm::MapVector<StringRef, SharedAllocOp> findRequests(ModuleOp M) {
  llvm::MapVector<StringRef, SharedAllocOp> Requests;
  M.walk([&](SharedAllocOp Op) {
    SharedAllocOp First = Requests.insert({Op.getName(), Op}).first->second;
    if (Op.getProperties() != First.getProperties())
      Op.emitOpError("differs from another of the same name");
  });
  return Requests;
}

GlobalOp forge::findArrayToBorrow(ModuleOp M) {
  KernelConfig Config = getConfig(M);
  uint64_t Total = Config.DynamicSharedBytes.value_or(0);
  if (Total < sizeof(int))
    return nullptr;
  GlobalOp Dynamic;
  for (GlobalOp Array : M.getOps<GlobalOp>())
    if (Array.getAddrSpace() == LOCAL_ADDRESS) {
      Total += DataLayout(M).getTypeSize(Array.getType());
      if (Array.getLinkage() == Linkage::External)
        Dynamic = Array;
    }
  for (auto [Name, Request] : findRequests(M))
    Total += Request.getBytes();
  uint64_t Room = Config.Gpu->LdsBytes;
  uint64_t Added = Dynamic ? Dynamic.getAlignment().value_or(1) : 0;
  return Room / (Total + Added) < Room / Total ? Dynamic : nullptr;
}

/// A warp's lanes take a word each. All warps do the same.
static void clear(WaveBuilder &B, GlobalOp Variable, unsigned Bytes,
                  const KernelConfig &Config) {
  unsigned Lanes = Config.Block ? std::min(Config.threads(), WarpSize) : 1;
  Value Own = B.mul(B.warpLane(), 4);
  for (unsigned First = 0; First < Bytes; First += 4 * Lanes) {
    Value At = B.create<UMinOp>(B.add(Own, First), B.int32(Bytes - 4));
    B.create<StoreOp>(B.int32(0),
                      B.addBytes(B.create<AddressOfOp>(Variable), At),
                      /*alignment=*/4);
  }
}

namespace {

struct AllocateSharedMemory
    : forge::impl::AllocateSharedMemoryBase<AllocateSharedMemory> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    WaveBuilder Entry(&getKernel(M).front().front());
    llvm::StringMap<GlobalOp> Variables;
    bool Clears = false;
    for (auto [Name, Request] : findRequests(M)) {
      GlobalOp Variable = Variables[Name] =
          OpBuilder::atBlockBegin(M.getBody())
              .create<GlobalOp>(
                  Request.getLoc(),
                  LLVMArrayType::get(Entry.getI8Type(), Request.getBytes()),
                  /*isConstant=*/false, Linkage::Internal,
                  ("forge." + Name).str(), Attribute(), Request.getAlignment(),
                  LOCAL_ADDRESS);
      if (!Request.getZeroed())
        continue;
      clear(Entry, Variable, Request.getBytes(), getConfig(M));
      Clears = true;
    }
    if (Clears)
      Entry.create<BarrierOp>();
    replaceOps<SharedAllocOp>(M, [&](SharedAllocOp Op) {
      return WaveBuilder(Op).create<AddressOfOp>(Variables[Op.getName()]);
    });
  }
};

} // namespace
