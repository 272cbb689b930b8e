// The MLIR passes of this folder. The examples leave out types.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include "mlir/Pass/PassBase.td"

class MatrixPass<string name> : Pass<name, "::mlir::ModuleOp">;

def RaiseMatrix : MatrixPass<"raise-matrix"> {
  let summary = "Turn wmma, mma, ldmatrix, stmatrix and movmatrix into forge ops";
  let description = [{
    Intrinsics and inline PTX become the same ops, each between a `forge.pack` of
    its operands' registers and a `forge.unpack` of its result.

        %r = call "llvm.nvvm.wmma...load.a"(%p, %n)  =>  %a = forge.load %p stride %n
                                                         %r:4 = forge.unpack %a
  }];
}

def JoinMma : MatrixPass<"join-mma"> {
  let summary = "Join MMAs along M, N and K, to fill instructions and widen loads";
  let description = [{
    Two MMAs that share an operand join along M or N, and two that accumulate one
    sum join along K. The ops that define their operands join with them.

        %d0 = forge.mma %a, %b0, %c0  =>  %d = forge.mma %a, [%b0; %b1], [%c0 %c1]
        %d1 = forge.mma %a, %b1, %c1

        %s = forge.mma %a0, %b0, %c   =>  %d = forge.mma [%a0 %a1], [%b0 %b1], %c
        %d = forge.mma %a1, %b1, %s

    It runs three times, since each run needs what the steps before it reveal:
    - on packs, it fills an instruction's M and N. `form-fragments` must see the
      joined registers, since an operand is often made of two results.
    - on whole fragments, it widens loads, which also changes their best layout.
    - after `assign-layouts`, it fills an instruction's K by `forge.concat`. That
      is free only if each element is already in the right lane.
  }];
}

def FormFragments : MatrixPass<"form-fragments"> {
  let summary = "Keep fragments whole through loops and element-wise code";
  let description = [{
    Removes the packs and unpacks around code that does not look at single
    elements, so that it runs in AMD's layout.

        %r:2 = forge.unpack %d     =>  %e = forge.map %d, %k {
        %x = llvm.mul %r#0, %k           ^bb0(%r, %f): forge.yield (llvm.mul %r, %f)
        %y = llvm.mul %r#1, %k         }
        %e = forge.pack %x, %y
  }];
}

def ForwardLdmatrix : MatrixPass<"forward-ldmatrix"> {
  let summary = "Let ldmatrix load an MMA's operand in any layout";
  let description = [{
        %t = forge.ldmatrix %p [0, 1]  =>  %a = forge.ldmatrix %p [1, 0]
        %r:2 = forge.unpack %t
        %a = forge.pack %r#1, %r#0
  }];
}

def WidenAccumulators : MatrixPass<"widen-accumulators"> {
  let summary = "Under --use_fast_math, keep f16 accumulators in f32 between MMAs";
  let description = [{
        %s = forge.mma ..., %c f16 -> f16  =>  %s = forge.mma ..., ext(%c) f32 -> f32
        %d = forge.mma ..., %s f16 -> f16      %d = forge.mma ..., %s f32 -> f32
        forge.store %d                         forge.store round(%d)
  }];
}

def RotateMmas : MatrixPass<"rotate-mmas"> {
  let summary = "Put off a loop's last MMAs until the next iteration";
  let description = [{
    On CDNA 1 to 3 they then run while the wave waits for the barrier and for its first
    operands. The first iteration multiplies zeros.

        ^loop(%c):                  =>  ^loop(%c0, %a0, %b0):
          forge.barrier                   %c = forge.mma %a0, %b0, %c0
          ...                             forge.barrier
          %d = forge.mma %a, %b, %c       ...
          br ^loop(%d), ^exit(%d)         br ^loop(%c, %a, %b), ^last
                                        ^last:
                                          %d = forge.mma %a, %b, %c
  }];
}

def UnpipelineOperands : MatrixPass<"unpipeline-operands"> {
  let summary = "Bring prefetched operands and their MMAs together again";
  let description = [{
    On RDNA 3, and wherever two MMAs could then join along K, a load for the next
    iteration moves into that iteration, and an MMA whose operands are ready
    moves up across barriers and copies.

        ^loop(%a0):                 =>  ^loop(%p0):
          %a1 = forge.ldmatrix %p1        %a0 = forge.ldmatrix %p0
          %s = forge.mma %a0, ...         %s = forge.mma %a0, ...
          forge.barrier                   %a1 = forge.ldmatrix %p1
          %next = forge.ldmatrix %q       %d = forge.mma %a1, ..., %s
          %d = forge.mma %a1, ..., %s     forge.barrier
          br ^loop(%next)                 br ^loop(%q)
  }];
}

def SinkUnpacks : MatrixPass<"sink-unpacks"> {
  let summary = "Move each unpack out of its loop, to its first user";
  let description = [{
        ^loop: %r:2 = forge.unpack %d  =>  ^exit: %r:2 = forge.unpack %d
        ^exit: llvm.store %r#0, %p                llvm.store %r#0, %p
  }];
}

def CheckPositions : MatrixPass<"check-positions"> {
  let summary = "Refuse code that depends on a layout that nobody has recorded";
  let description = [{
        %r:8 = forge.unpack %d unknown
        llvm.store %r#3, %p  // error
  }];
}

def OrderLanes : MatrixPass<"order-lanes"> {
  let summary = "Ask for the order of lanes that brings NVIDIA's layout nearest AMD's";
  let description = [{
    If there is a pack or an unpack in a loop, or no MMA is in one:

        module  =>  module attributes {forge.twins = "matrix"}
  }];
}

def SelectInstructions : MatrixPass<"select-instructions"> {
  let summary = "Choose each MMA's instruction, widening exactly if need be";
  let description = [{
        forge.mma %a e4m3, ...  =>  %wide = forge.map %a { e4m3 to f16 }
                                    forge.mma %wide f16, ... {instruction = "v_mfma..."}
  }];
}

def AssignLayouts : MatrixPass<"assign-layouts"> {
  let summary = "Give each fragment a layout, and convert where two differ";
  let description = [{
        %d : <16x16xi32>  =>  %d : <16x16xi32, <"r0 r1 | c0 c1 c2 c3 r2 r3">>
        forge.unpack %d       forge.unpack (forge.convert_layout %d)
  }];
}

def OrderAccesses : MatrixPass<"order-accesses"> {
  let summary = "Keep fragment accesses in order with other lanes' accesses";
  let description = [{
        llvm.store %x, %p       =>  llvm.store %x, %p
        %a = forge.ldmatrix %q      llvm.fence syncscope("wavefront") acq_rel
                                    %a = forge.ldmatrix %q
  }];
}

def LowerMatrix : MatrixPass<"lower-matrix"> {
  let summary = "Lower fragments to registers, MFMA and WMMA";
  let description = [{
        %a = forge.load %p stride %n  =>  %a = llvm.load (%p + the lane's offset)
        %d = forge.mma %a, %b, %c         %d = call "llvm.amdgcn.mfma..."(%a, %b, %c)
  }];
}
