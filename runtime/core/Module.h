// A module of NVVM IR in one Context. Each kernel is compiled when it is first
// launched with a block shape.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_MODULE_H
#define FORGE_RUNTIME_CORE_MODULE_H

#include "runtime/core/Context.h"
#include "runtime/core/jit/Compile.h"

namespace forge::core {

struct Variable {
  void *Address = nullptr;
  size_t Bytes = 0;
};

/// Thread-safe. Errors are DeviceErrors. A kernel that does not compile gives
/// NotSupported, each time, with its diagnostics as the message; a bad grid or
/// block InvalidConfiguration; a block above __launch_bounds__ OutOfResources;
/// and too much shared memory InvalidValue.
class Module {
public:
  /// Told of each kernel that is compiled or read from the cache, failed ones
  /// too, on the thread that asked for it. A Module itself prints nothing.
  using Listener = std::function<void(const CompiledKernel &)>;

  /// Does no work yet. The architecture is the device's, and the block each
  /// launch's, whatever \p Options say. \p Owner must outlive the Module.
  Module(std::shared_ptr<const Source> Input, Context &Owner,
         CompileOptions Options = {}, Listener OnCompile = {});
  /// Unloads the kernels and frees the variables. None may still be running.
  ~Module();

  const Source &source() const;
  Context &context() const;

  /// Checks the launch, compiles its kernel, and copies its arguments, which
  /// are a pointer to the value of each parameter.
  llvm::Expected<Launch> makeLaunch(llvm::StringRef Kernel,
                                    const LaunchConfig &Config,
                                    void *const *Arguments);
  /// Makes a launch, and submits it to the default stream.
  llvm::Error launch(llvm::StringRef Kernel, const LaunchConfig &Config,
                     void *const *Arguments = nullptr);
  /// For Stream::submit.
  llvm::Error dispatch(const Launch &Work, StreamHandle Handle);

  /// Compiles and loads what that launch would. Without \p Block, it is code
  /// for any block.
  llvm::Expected<const CompiledKernel &> prepare(llvm::StringRef Kernel,
                                                 std::optional<Shape> Block,
                                                 size_t DynamicSharedBytes = 0);

  struct Description {
    unsigned MaxThreads;
    std::optional<Shape> Cluster;
    uint64_t DeclaredSharedBytes;
    /// Of the code that was loaded last, or null.
    const KernelFacts *Latest;
  };
  /// Compiles nothing.
  llvm::Expected<Description> describe(llvm::StringRef Kernel);

  struct Occupancy {
    /// How many such blocks one compute unit holds: 0 if they cannot launch. A
    /// cooperative launch may count on it.
    unsigned Blocks = 0;
    unsigned StaticLdsBytes = 0;
  };
  /// Compiles only a kernel that has no code yet, for its launch to reuse.
  llvm::Expected<Occupancy> occupancy(llvm::StringRef Kernel, unsigned Threads,
                                      size_t DynamicSharedBytes,
                                      std::optional<Shape> Cluster = {});

  /// A __device__, __constant__ or __managed__ variable, by its name in the IR.
  /// The first call or launch that needs it allocates and initialises it, and
  /// \p Kind counts only then: so ask for managed variables before any launch.
  llvm::Expected<Variable> variable(llvm::StringRef Name,
                                    MemoryKind Kind = MemoryKind::Device);
  /// Makes the variable live at \p Address, which the caller has initialised
  /// and owns: a managed variable is one for all devices. Fails once it is in
  /// use.
  llvm::Error bindVariable(llvm::StringRef Name, void *Address);

private:
  struct State;
  std::unique_ptr<State> Shared;
  /// Owns nothing. It tells each Launch whether this still exists.
  const std::shared_ptr<Module> Self{this, [](Module *) {}};
};

} // namespace forge::core

#endif
