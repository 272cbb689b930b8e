// A kernel's instructions, each decoded when a wave first reaches it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_PROGRAM_H
#define FORGE_RUNTIME_SIM_PROGRAM_H

#include "runtime/sim/checks/Hazards.h"
#include <atomic>
#include <deque>
#include <mutex>

namespace forge::sim {

/// Thread-safe.
class Program {
public:
  Program(const Chip &Gpu, const KernelInfo &Kernel);
  ~Program();

  /// What cannot be executed becomes an instruction that faults.
  const Instruction &at(uint64_t Pc) {
    uint64_t Word = (Pc - Kernel.Code.Begin) / 4;
    if (Word < Known.size())
      if (const Instruction *I = Known[Word].load(std::memory_order_acquire))
        return *I;
    return decodeAt(Pc);
  }

  const Chip &Gpu;
  const KernelInfo &Kernel;
  HazardCheck Hazards;

private:
  class Disassembler;
  const Instruction &decodeAt(uint64_t Pc);

  std::vector<std::atomic<const Instruction *>> Known;
  std::mutex Lock;
  std::deque<Instruction> Decoded;
  std::unique_ptr<Disassembler> Reader;
  Instruction OutsideCode;
};

/// Fills in the rest of an instruction from its text. Returns why it cannot be
/// executed, or nothing.
std::string decode(Instruction &I, uint32_t FirstWord, const Chip &Gpu,
                   const KernelInfo &Kernel);

} // namespace forge::sim

#endif
