// Ops on shared memory: its allocation, copies into it, and barriers in it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_MEMORY_OPS_TD
#define FORGE_MEMORY_OPS_TD

include "dialects/ForgeDialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

class PointerTo<string memory, int space> : Type<
    CPred<"$_self == ::mlir::LLVM::LLVMPointerType::get($_self.getContext(), "
          # space # ")">,
    "pointer to " # memory # " memory", "::mlir::LLVM::LLVMPointerType">,
    BuildableType<"$_builder.getType<::mlir::LLVM::LLVMPointerType>(" # space # ")">;
def GlobalPointer : PointerTo<"global", 1>;
def SharedPointer : PointerTo<"shared", 3>;

def SharedAllocOp : Forge_Op<"shared_alloc", [Pure, UniformWithOperands]> {
  let summary = "Shared memory that the compiler needs for a block";
  let description = [{
    Ops with the same name give the same bytes, and must agree on the rest.
    `zeroed` memory is cleared before any thread of the block goes on from the
    kernel's entry. A kernel's own `__shared__` arrays are `llvm.mlir.global`s.

    ```mlir
    %states = forge.shared_alloc "named.barriers" bytes 128 align 8 {zeroed}
    ```
  }];
  let arguments = (ins StrAttr:$name, ConfinedAttr<I32Attr, [IntPositive]>:$bytes,
                       I32Attr:$alignment, UnitAttr:$zeroed);
  let results = (outs SharedPointer:$result);
  let assemblyFormat = "$name `bytes` $bytes `align` $alignment attr-dict";
  let hasVerifier = 1;
}

//===-- Asynchronous copies -----------------------------------------------===//

def AsyncCopyOp : Forge_Op<"async_copy", [AttrSizedOperandSegments]> {
  let summary = "Starts a copy from global to shared memory";
  let description = [{
    PTX's `cp.async`, of 4, 8 or 16 bytes that are aligned to their size. Unless
    `reads` holds, the destination gets zeros, and the source need not be a valid
    address. The first `partialBytes`, which are fewer than all, are copied in
    either case. Where `guard` does not hold, the op does nothing, and its other
    operands may be poison.

    The copy follows the thread's earlier accesses, and is complete after the
    `async_wait` that covers it. Nothing orders it with the accesses in between,
    so it can be put off, or be done by another lane.

    ```mlir
    forge.async_copy 16 from %source to %tile if %inBounds
    ```
  }];
  let arguments = (ins Arg<SharedPointer, "", [MemWrite]>:$destination,
                       Arg<GlobalPointer, "", [MemRead]>:$source, I1:$reads,
                       Optional<I32>:$partialBytes, Optional<I1>:$guard,
                       I32Attr:$bytes);
  let assemblyFormat = [{
    $bytes `from` $source `to` $destination `if` $reads
    (`else` $partialBytes^)? (`when` $guard^)? attr-dict
  }];
  let hasVerifier = 1;
}

def AsyncCommitOp : Forge_Op<"async_commit", [MemoryEffects<[MemWrite]>]> {
  let summary = "Makes a group of the thread's copies that are in none yet";
  let assemblyFormat = "attr-dict";
}

def AsyncWaitOp : Forge_Op<"async_wait", [Synchronizes]> {
  let summary = "Completes all but the thread's latest groups of copies";
  let description = [{
    At most `pending` groups stay in flight. The thread's later accesses follow
    the completed copies, whichever lanes of the wave did them.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

//===-- Barriers ----------------------------------------------------------===//

def NamedBarrierOp
    : Forge_Op<"named_barrier", [Synchronizes, AttrSizedOperandSegments]> {
  let summary = "One of the block's 16 barriers, for some of its warps";
  let description = [{
    PTX's `bar.sync`, `bar.arrive` and `bar.red`, where `forge.barrier` cannot
    stand for them. The barrier opens when `threads` threads have arrived,
    counted in whole warps, or by default the whole block. With `arriveOnly`, the
    warp goes on at once. With `countsExits`, the barrier also opens when all
    other warps have exited. The result counts the threads whose `vote` holds.

    ```mlir
    %count = forge.named_barrier %id threads %n vote %p -> i32
    ```
  }];
  let arguments = (ins I32:$id, Optional<I32>:$threads, Optional<I1>:$vote,
                       UnitAttr:$arriveOnly, UnitAttr:$countsExits);
  let results = (outs Optional<I32>:$count);
  let assemblyFormat = [{
    $id (`threads` $threads^)? (`vote` $vote^)? attr-dict (`->` type($count)^)?
  }];
  let extraClassDeclaration = [{ static constexpr unsigned Ids = 16; }];
  let hasVerifier = 1;
}

def WaitOp : Forge_Op<"wait", [Synchronizes, UniformWithOperands]> {
  let summary = "Blocks until another thread changes a word of shared memory";
  let description = [{
    Returns the word once it differs from `old` in a bit of `mask`, as C++'s
    `atomic::wait` with relaxed order. A named barrier waits in this way, so its
    waiting is stated, and `schedule-lanes` need not infer it from a loop.
  }];
  let arguments = (ins SharedPointer:$address, I64:$old, I64:$mask);
  let results = (outs I64:$result);
  let assemblyFormat = "$address `while` $old `in` $mask attr-dict";
}

//===-- mbarrier objects --------------------------------------------------===//

def MBarrierInitOp : Forge_Op<"mbarrier_init"> {
  let summary = "Sets up an mbarrier, whose phases each take `count` arrivals";
  let arguments = (ins Arg<SharedPointer, "", [MemWrite]>:$object, I32:$count);
  let assemblyFormat = "$object `,` $count attr-dict";
}

def MBarrierArriveOp : Forge_Op<"mbarrier_arrive", [Synchronizes]> {
  let summary = "Releases the thread's accesses, and arrives `count` times";
  let description = [{
    With `drop`, later phases take that many arrivals fewer. The result is a
    token for the state before the arrival. The phase also waits for `bytes` more
    of bulk copies, which complete with a negative number.
  }];
  let arguments = (ins SharedPointer:$object, I32:$count, Optional<I32>:$bytes,
                       UnitAttr:$drop);
  let results = (outs I64:$token);
  let assemblyFormat = "$object `,` $count (`bytes` $bytes^)? attr-dict";
}

def MBarrierTestOp
    : Forge_Op<"mbarrier_test", [Synchronizes, UniformWithOperands]> {
  let summary = "Whether a phase is complete, without waiting";
  let description = [{
    `phase` is an arrival's token if it is an `i64`, and the phase's parity if it
    is an `i32`. The op acquires what the phase's arrivals released.
  }];
  let arguments = (ins SharedPointer:$object, AnyTypeOf<[I32, I64]>:$phase);
  let results = (outs I1:$result);
  let assemblyFormat = "$object `,` $phase attr-dict `:` type($phase)";
}

def MBarrierPendingOp
    : Forge_Op<"mbarrier_pending", [Pure, UniformWithOperands]> {
  let summary = "The arrivals that a token's phase still lacked";
  let arguments = (ins I64:$token);
  let results = (outs I32:$result);
  let assemblyFormat = "$token attr-dict";
}

#endif
