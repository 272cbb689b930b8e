// Lanes are scheduled on their own only where lockstep could go wrong. What they
// then compute is tested in programs/warp.
// RUN: forge-opt %s --arch=gfx1100 --block=96 --split-input-file --passes=schedule-lanes --remarks --verify-diagnostics -o %t

llvm.func amdgpu_kernelcc @lock(%locks: !llvm.ptr<1>) {
  %thread = forge.thread_id
  %own = llvm.getelementptr %locks[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
  llvm.br ^poll
^poll:
  // expected-remark@+1 {{independent thread scheduling: this may wait for other lanes}}
  %taken = llvm.load volatile %own : !llvm.ptr<1> -> i1
  llvm.cond_br %taken, ^poll, ^end
^end:
  llvm.store volatile %taken, %locks : i1, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @statedWait(%words: !llvm.ptr<3>, %old: i64) {
  %thread = forge.thread_id
  %own = llvm.getelementptr %words[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
  %same = forge.wait %words while %old in %old
  // expected-remark@+1 {{independent thread scheduling: this may wait for other lanes}}
  %new = forge.wait %own while %old in %old
  llvm.store %new, %words : i64, !llvm.ptr<3>
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @lockFree(%value: !llvm.ptr<1>, %out: !llvm.ptr<1>) {
  %thread = forge.thread_id
  llvm.br ^retry(%thread : i32)
^retry(%assumed: i32):
  %new = llvm.mul %assumed, %thread : i32
  %outcome = llvm.cmpxchg %value, %assumed, %new monotonic monotonic : !llvm.ptr<1>, i32
  %old = llvm.extractvalue %outcome[0] : !llvm.struct<(i32, i1)>
  %failed = llvm.icmp "ne" %old, %assumed : i32
  llvm.cond_br %failed, ^retry(%old : i32), ^end
^end:
  llvm.store %old, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

// The outer loop waits for nothing, although it holds a loop that does.
llvm.func amdgpu_kernelcc @waitsForOtherBlocks(%turn: !llvm.ptr<1>, %out: !llvm.ptr<1>, %start: i32) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %thread = forge.thread_id
  %first = llvm.icmp "eq" %thread, %zero : i32
  llvm.br ^outer(%start : i32)
^outer(%count: i32):
  llvm.cond_br %first, ^poll, ^body
^poll:
  %now = llvm.load volatile %turn : !llvm.ptr<1> -> i32
  %early = llvm.icmp "ne" %now, %count : i32
  llvm.cond_br %early, ^poll, ^body
^body:
  forge.barrier
  %large = llvm.icmp "sgt" %count, %two : i32
  llvm.cond_br %large, ^store, ^latch(%count : i32)
^store:
  llvm.store %count, %out : i32, !llvm.ptr<1>
  %fewer = llvm.sub %count, %two : i32
  llvm.br ^latch(%fewer : i32)
^latch(%left: i32):
  %next = llvm.sub %left, %two : i32
  %again = llvm.icmp "sgt" %next, %zero : i32
  llvm.cond_br %again, ^outer(%next : i32), ^end
^end:
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @twoArms(%x: i32) {
  %all = llvm.mlir.constant(-1 : i32) : i32
  %thread = forge.thread_id
  %odd = llvm.trunc %thread : i32 to i1
  llvm.cond_br %odd, ^left, ^right
^left:
  // expected-remark@+1 {{the lanes of this mask may meet at different calls}}
  %0 = forge.shuffle idx %thread, %x, %x among %all
  llvm.br ^end
^right:
  // expected-remark@+1 {{the lanes of this mask may meet at different calls}}
  %1 = forge.shuffle idx %x, %x, %x among %all
  llvm.br ^end
^end:
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @pairsWithLaterCall(%x: i32) {
  %all = llvm.mlir.constant(-1 : i32) : i32
  %thread = forge.thread_id
  %odd = llvm.trunc %thread : i32 to i1
  llvm.cond_br %odd, ^join, ^some
^some:
  // expected-remark@+1 {{this call may meet a later one of the lanes that skip it}}
  %0 = forge.shuffle bfly %thread, %x, %x among %all
  llvm.br ^join
^join:
  %1 = forge.shuffle bfly %thread, %x, %x among %all
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @maskNamesAbsentLanes(%x: i32) {
  %all = llvm.mlir.constant(-1 : i32) : i32
  %thread = forge.thread_id
  %odd = llvm.trunc %thread : i32 to i1
  llvm.cond_br %odd, ^join, ^some
^some:
  %0 = forge.shuffle bfly %thread, %x, %x among %all
  llvm.br ^join
^join:
  forge.barrier
  %1 = forge.shuffle bfly %thread, %x, %x among %all
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @masksDiffer(%x: i32) {
  %all = llvm.mlir.constant(-1 : i32) : i32
  %even = llvm.mlir.constant(0x55555555 : i32) : i32
  %thread = forge.thread_id
  %odd = llvm.trunc %thread : i32 to i1
  llvm.cond_br %odd, ^join, ^some
^some:
  %0 = forge.shuffle bfly %thread, %x, %x among %even
  llvm.br ^join
^join:
  %1 = forge.shuffle bfly %thread, %x, %x among %all
  llvm.return
}

// -----

llvm.func amdgpu_kernelcc @loopOfWholeWarps(%rows: i32) {
  %all = llvm.mlir.constant(-1 : i32) : i32
  %five = llvm.mlir.constant(5 : i32) : i32
  %thread = forge.thread_id
  %warp = llvm.lshr %thread, %five : i32
  llvm.br ^loop(%rows : i32)
^loop(%row: i32):
  %inside = llvm.icmp "ult" %warp, %row : i32
  llvm.cond_br %inside, ^shuffle, ^latch
^shuffle:
  %0 = forge.shuffle bfly %thread, %five, %five among %all
  llvm.br ^latch
^latch:
  %next = llvm.add %row, %all : i32
  %again = llvm.icmp "sgt" %next, %all : i32
  llvm.cond_br %again, ^loop(%next : i32), ^end
^end:
  llvm.return
}

// -----

llvm.func internal @descend(%flag: !llvm.ptr<3>, %old: i64) {
  // expected-remark@+2 {{this may wait for other lanes}}
  // expected-error@+1 {{a barrier of some of the block's warps is not supported in a function with variable arguments or another -ftz}}
  %new = forge.wait %flag while %old in %old
  llvm.br ^poll
^poll:
  // expected-error@+1 {{a loop that waits for another thread is not supported in a function with variable arguments or another -ftz}}
  %done = llvm.load volatile %flag : !llvm.ptr<3> -> i1
  llvm.cond_br %done, ^deeper, ^poll
^deeper:
  llvm.call @descend(%flag, %old) : (!llvm.ptr<3>, i64) -> ()
  llvm.return
}

llvm.func amdgpu_kernelcc @recursive(%flag: !llvm.ptr<3>, %old: i64) {
  llvm.call @descend(%flag, %old) : (!llvm.ptr<3>, i64) -> ()
  llvm.return
}
