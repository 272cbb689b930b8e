// The MLIR passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include "mlir/Pass/PassBase.td"

def RunOthersFirst : Pass<"run-others-first", "::mlir::ModuleOp"> {
  let summary = "Let a warp's other lanes signal before its leader waits";
  let description = [{
    A leader that waits may be waiting for what the other lanes do next, which
    would take independent thread scheduling. They can do it first instead.

    ```
    if (leader) { wait; copy; }        if (!leader) arrive;
    arrive;                       =>   __syncwarp();
                                       if (leader) { wait; copy; arrive; }
    ```
  }];
}

def DeferCompletions : Pass<"defer-completions", "::mlir::ModuleOp"> {
  let summary = "Keep a leader's bulk copies in flight while it starts the next";
  let description = [{
    A copy's bytes are completed on its mbarrier once the copies for another
    mbarrier have started, or before the leader could wait or leaves its branch.
    Where no copy stays in flight, that is also at the end of each iteration.
    The arrival that expects the bytes goes with them, in one sum.
  }];
}

def EnlistLanes : Pass<"enlist-lanes", "::mlir::ModuleOp"> {
  let summary = "Bring the whole warp to the bulk copies that one thread starts";
  let description = [{
    The lanes that would stand still follow the leader through its branch, with
    its values. Only the leader has side effects, but all lanes help to copy.
  }];
}

def SleepInWaits : Pass<"sleep-in-waits", "::mlir::ModuleOp"> {
  let summary = "Let a wave sleep between two polls of a barrier in shared memory";
}

def FoldElections : Pass<"fold-elections", "::mlir::ModuleOp"> {
  let summary = "Make lane 0 the leader of a warp that has all its lanes";
}

def DropWgmmaWaits : Pass<"drop-wgmma-waits", "::mlir::ModuleOp"> {
  let summary = "Remove each wgmma.wait_group after which no thread speaks for another warp";
  let description = [{
    That holds if the warpgroup only reads, or arrives at barriers with all its
    threads, until its warps next wait for each other.
  }];
}

def ExpandWgmma : Pass<"expand-wgmma", "::mlir::ModuleOp"> {
  let summary = "Check the descriptors of wgmma, and make its waits wait for the warpgroup";
  let description = [{
    Each warp posts how many groups it has committed, and waits until the other
    three have committed all but the latest few of those.
  }];
}
