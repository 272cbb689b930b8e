// How long the JIT takes. Times are of the CPU, which a busy machine disturbs
// less than it does the clock, and each is the least of a few tries.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BENCH_LATENCY_H
#define FORGE_BENCH_LATENCY_H

#include "bench/Runner.h"

namespace forge::bench {

/// This process's, on all its threads.
double cpuSeconds();

/// Options that compile the kernel as its launch would.
CompileOptions optionsForLaunch(CompileOptions Options, const Side &Cuda,
                                const Target &Gpu);

/// Forge beside stock LLVM and hiprtc, and from its caches.
llvm::Expected<llvm::json::Object>
measureLatency(Runner &On, const Pair &Kernels, const CompileOptions &Options);

/// How the cost grows with the module and with the kernel.
llvm::Expected<llvm::json::Object>
measureScaling(const Target &Gpu, const CompileOptions &Options);

} // namespace forge::bench

#endif
