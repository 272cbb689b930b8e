// On wave64, two warps share a wave unless one might wait for the other.
// RUN: forge-opt %s --arch=gfx942 --block=128 --split-input-file --remarks --passes=choose-mapping -o %t 2>&1 | FileCheck %s
// RUN: forge-opt %s --arch=gfx942 --block=1024 --split-input-file --remarks --passes=choose-mapping -o %t 2>&1 | FileCheck %s --check-prefix=LARGE --implicit-check-not="wide mapping"
// RUN: not forge-opt %s --arch=gfx942 --block=1024 --split-input-file --mapping=wide --passes=choose-mapping 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not forge-opt %s --arch=gfx1100 --block=1024 --split-input-file --mapping=wide --passes=choose-mapping,expand-barriers 2>&1 | FileCheck %s --check-prefix=REFUSED

// LARGE: packed mapping: a block can have more than 512 threads
// REFUSED: error: {{.*}} the wide mapping holds at most 512 threads, but the block has 1024

// CHECK: 'barrierInUniformLoop{{.*}} packed mapping
llvm.func amdgpu_kernelcc @barrierInUniformLoop(%out: !llvm.ptr<1>, %count: i32) {
  %thread = forge.thread_id
  %stays = llvm.icmp "ult" %thread, %count : i32
  llvm.cond_br %stays, ^loop, ^end
^loop:
  llvm.store %thread, %out : i32, !llvm.ptr<1>
  %votes = forge.barrier vote %stays -> i32
  %again = llvm.icmp "ult" %votes, %count : i32
  llvm.cond_br %again, ^loop, ^end
^end:
  llvm.return
}

// -----

// CHECK: 'barrierInLoopOfWarp{{.*}} wide mapping: two warps may not reach this barrier together
llvm.func amdgpu_kernelcc @barrierInLoopOfWarp(%out: !llvm.ptr<1>, %count: i32) {
  %thread = forge.thread_id
  %five = llvm.mlir.constant(5 : i32) : i32
  %warp = llvm.lshr %thread, %five : i32
  llvm.br ^loop(%warp : i32)
^loop(%i: i32):
  forge.barrier
  %next = llvm.add %i, %five : i32
  %again = llvm.icmp "ult" %next, %count : i32
  llvm.cond_br %again, ^loop(%next : i32), ^end
^end:
  llvm.store %thread, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

// CHECK: 'namedBarrier{{.*}} wide mapping: this barrier is for some of the block's warps
llvm.func amdgpu_kernelcc @namedBarrier(%id: i32, %threads: i32) {
  forge.named_barrier %id threads %threads
  llvm.return
}

// -----

// CHECK: 'oneWarpWaits{{.*}} wide mapping: a warp may wait here for another
llvm.func amdgpu_kernelcc @oneWarpWaits(%object: !llvm.ptr<3>, %number: i32) {
  %thread = forge.thread_id
  %size = llvm.mlir.constant(32 : i32) : i32
  %first = llvm.icmp "ult" %thread, %size : i32
  llvm.cond_br %first, ^poll, ^arrive
^poll:
  %done = forge.mbarrier_test %object, %number : i32
  llvm.cond_br %done, ^end, ^poll
^arrive:
  %token = forge.mbarrier_arrive %object, %number
  llvm.br ^end
^end:
  llvm.return
}

// -----

// CHECK: 'waitsForOtherBlocks{{.*}} packed mapping
llvm.func amdgpu_kernelcc @waitsForOtherBlocks(%flag: !llvm.ptr<1>) {
  %thread = forge.thread_id
  %zero = llvm.mlir.constant(0 : i32) : i32
  %first = llvm.icmp "eq" %thread, %zero : i32
  llvm.cond_br %first, ^poll, ^end
^poll:
  %done = llvm.load volatile %flag : !llvm.ptr<1> -> i1
  llvm.cond_br %done, ^end, ^poll
^end:
  forge.barrier
  llvm.store %thread, %flag : i32, !llvm.ptr<1>
  llvm.return
}
