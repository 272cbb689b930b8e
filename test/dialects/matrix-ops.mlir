// RUN: forge-opt %s --passes= --split-input-file --verify-diagnostics

// expected-error@below {{names each row and column bit once}}
llvm.func @twice() attributes {l = #forge.layout<"c0 | c0 c1 r0 r1 r2">}

// -----

llvm.func @narrow(%x: i32) {
  // expected-error@below {{the layout must cover the fragment}}
  %f = forge.splat %x : (i32) -> !forge.fragment<16x16xi32, <"c0 | c1 c2 r0 r1 r2">>
  llvm.return
}

// -----

llvm.func @registers(%x: i32) {
  // expected-error@below {{needs 64 bits of i32 registers}}
  %f = forge.pack %x specified <"c0 | c1 c2 r0 r1 r2"> : (i32) -> !forge.fragment<8x8xi32>
  llvm.return
}

// -----

llvm.func @shapes(%x: i32) {
  %a = forge.splat %x : (i32) -> !forge.fragment<16x8xi32>
  // expected-error@below {{needs shapes MxK, NxK and MxN}}
  %d = forge.mma %a tf32, %a tf32, %a f32 -> f32 : (!forge.fragment<16x8xi32>, !forge.fragment<16x8xi32>, !forge.fragment<16x8xi32>) -> !forge.fragment<16x8xi32>
  llvm.return
}

// -----

llvm.func @formats(%x: i32) {
  %a = forge.splat %x : (i32) -> !forge.fragment<8x8xi32>
  // expected-error@below {{formats that do not belong together}}
  %d = forge.mma %a tf32, %a tf32, %a s32 -> s32 : (!forge.fragment<8x8xi32>, !forge.fragment<8x8xi32>, !forge.fragment<8x8xi32>) -> !forge.fragment<8x8xi32>
  llvm.return
}

// -----

llvm.func @tiles(%p: !llvm.ptr<3>) {
  // expected-error@below {{needs a pointer for each tile}}
  %f = forge.ldmatrix %p [0, 4] : (!llvm.ptr<3>) -> !forge.fragment<8x16xi16>
  llvm.return
}

// -----

llvm.func @edge(%x: i32) {
  %f = forge.splat %x : (i32) -> !forge.fragment<8x8xi32>
  %sent = forge.to_edge %f : !forge.fragment<8x8xi32>
  llvm.br ^next(%sent : !llvm.target<"forge.fragment">)
^next(%received: !llvm.target<"forge.fragment">):
  // expected-error@below {{needs a forge.to_edge of its type}}
  %g = forge.from_edge %received : !forge.fragment<16x8xi32>
  llvm.return
}

// -----

// expected-error@below {{names each row and column bit once}}
llvm.func @warps() attributes {l = #forge.layout<"c0 | c1 c2 r0 r1 r2 | warp: r3">}

// -----

!A = !forge.fragment<16x16xi16>
!B = !forge.fragment<8x32xi16>
!C = !forge.fragment<16x8xi32>
!Positions = !forge.fragment<16x8xi4>

llvm.func @sparse(%h: i16, %x: i32, %q: i4) {
  %a = forge.splat %h : (i16) -> !A
  %b = forge.splat %h : (i16) -> !B
  %c = forge.splat %x : (i32) -> !C
  %e = forge.splat %q : (i4) -> !Positions
  %d = forge.mma %a f16, %b f16, %c f32 -> f32 sparsity %e : (!A, !B, !C, !Positions) -> !C
  // expected-error@below {{needs sparsity of i4 for each 2, 4 or 8 columns}}
  %f = forge.mma %a f16, %b f16, %c f32 -> f32 sparsity %c : (!A, !B, !C, !C) -> !C
  llvm.return
}

// -----

!A = !forge.fragment<16x16xi16>
!C = !forge.fragment<16x16xi32>
!Scales = !forge.fragment<8x4xi16>

llvm.func @scales(%h: i16, %x: i32) {
  %a = forge.splat %h : (i16) -> !A
  %c = forge.splat %x : (i32) -> !C
  %s = forge.splat %h : (i16) -> !Scales
  // expected-error@below {{needs a scale for each row}}
  %d = forge.mma %a f16, %a f16, %c f32 -> f32 a_scale %s : (!A, !A, !C, !Scales) -> !C
  llvm.return
}

// -----

llvm.func @gather(%x: i32) {
  // expected-error@below {{needs aligned places within its words}}
  %s = forge.gather %x from [0] rows [128, 256, 1024] columns [] : !forge.fragment<8x1xi8>
  llvm.return
}
