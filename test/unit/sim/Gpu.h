// A simulator with one file of test kernels loaded.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TEST_UNIT_SIM_GPU_H
#define FORGE_TEST_UNIT_SIM_GPU_H

#include "runtime/sim/Simulator.h"
#include "llvm/Support/MemoryBuffer.h"
#include <gtest/gtest.h>
#include <optional>
#include <span>

namespace forge::test {

inline const auto EachFamily = testing::Values(
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201");
inline const auto EachWaveSize = testing::Values("gfx942", "gfx1201");
using OnTarget = testing::TestWithParam<const char *>;
inline std::string
targetName(const testing::TestParamInfo<const char *> &Info) {
  return Info.param;
}

struct Outcome {
  std::optional<Failure> Kind;
  std::string Message;

  Outcome(llvm::Error Status) {
    llvm::handleAllErrors(std::move(Status), [&](const DeviceError &E) {
      Kind = E.Kind;
      Message = E.Message;
    });
  }
  testing::AssertionResult is(std::optional<Failure> Expected,
                              llvm::StringRef Text = "") const {
    return testing::AssertionResult(Kind == Expected &&
                                    llvm::StringRef(Message).contains(Text))
           << (Kind ? Message : "there was no error");
  }
  testing::AssertionResult succeeded() const { return is(std::nullopt); }
};

inline std::string codeObject(llvm::StringRef File, llvm::StringRef Arch) {
  return llvm::cantFail(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(
                            KERNEL_DIR "/" + File + "." + Arch + ".hsaco")))
      ->getBuffer()
      .str();
}

class Gpu {
public:
  Gpu(llvm::StringRef File, llvm::StringRef Arch, SimulatorOptions Options = {})
      : WaveLanes(Arch.starts_with("gfx9") ? 64 : 32),
        Simulator(llvm::cantFail(createSimulator(Arch, std::move(Options)))),
        Module(llvm::cantFail(Simulator->loadModule(codeObject(File, Arch)))) {}

  Device *operator->() { return Simulator.get(); }

  /// Zeroed. The host can reach any kind here.
  template <typename T>
  std::span<T> allocate(size_t Count, MemoryKind Kind = MemoryKind::Device) {
    void *Start = llvm::cantFail(Simulator->allocate(Count * sizeof(T), Kind));
    return {static_cast<T *>(Start), Count};
  }
  llvm::Expected<KernelHandle> find(llvm::StringRef Kernel) {
    return Simulator->findKernel(Module, Kernel);
  }

  template <typename... Args>
  llvm::Error start(llvm::StringRef Kernel, Dispatch Shape, StreamHandle Stream,
                    Args... Values) {
    std::vector<uint8_t> Bytes;
    (append(Bytes, Values), ...);
    Shape.Arguments = Bytes;
    llvm::Expected<KernelHandle> Handle = find(Kernel);
    return Handle ? Simulator->launch(*Handle, Shape, Stream)
                  : Handle.takeError();
  }
  template <typename... Args>
  Outcome run(llvm::StringRef Kernel, Dispatch Shape, Args... Values) {
    if (llvm::Error Refusal = start(Kernel, Shape, nullptr, Values...))
      return Refusal;
    return Simulator->synchronizeAll();
  }

  const unsigned WaveLanes;

private:
  template <typename T>
  static void append(std::vector<uint8_t> &Bytes, T Value) {
    Bytes.resize(llvm::alignTo(Bytes.size(), alignof(T)) + sizeof(T));
    std::memcpy(&Bytes[Bytes.size() - sizeof(T)], &Value, sizeof(T));
  }
  template <typename T>
  static void append(std::vector<uint8_t> &Bytes, std::span<T> Values) {
    append(Bytes, Values.data());
  }

  std::unique_ptr<Device> Simulator;
  ModuleHandle Module;
};

inline Dispatch grid(uint32_t Blocks, uint32_t Lanes, uint32_t LdsBytes = 0) {
  return {{Blocks, 1, 1}, {Lanes, 1, 1}, LdsBytes};
}

template <typename T>
std::vector<T> values(std::span<T> Memory) {
  return {Memory.begin(), Memory.end()};
}

} // namespace forge::test

#define ASSERT_RUNS(...) ASSERT_TRUE(Outcome(__VA_ARGS__).succeeded())

#endif
