// Turns machine code into instructions, through LLVM's disassembler.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Program.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace forge::sim {

static constexpr const char *TripleName = "amdgcn-amd-amdhsa";

// Registered before main, since LLVM's registry is not thread-safe and the
// compiler may be registering the same target on another thread later.
static const Target *const Amdgpu = [] {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  std::string Unused;
  return TargetRegistry::lookupTarget(Triple(TripleName), Unused);
}();

/// With real-true16, the halves of registers are printed as such.
static StringRef featuresOf(const Chip &Gpu) {
  if (Gpu.Family < Rdna3)
    return "";
  return Gpu.TakesTwoPasses ? "+real-true16,+wavefrontsize64" : "+real-true16";
}

class Program::Disassembler {
public:
  explicit Disassembler(const Chip &Gpu)
      : Registers(Amdgpu->createMCRegInfo(TripleName)),
        Syntax(Amdgpu->createMCAsmInfo(*Registers, TripleName, {})),
        Opcodes(Amdgpu->createMCInstrInfo()),
        Subtarget(Amdgpu->createMCSubtargetInfo(TripleName, Gpu.Name,
                                                featuresOf(Gpu))),
        Context(Triple(TripleName), Syntax.get(), Registers.get(),
                Subtarget.get()),
        Decoder(Amdgpu->createMCDisassembler(*Subtarget, Context)),
        Printer(Amdgpu->createMCInstPrinter(Triple(TripleName), 0, *Syntax,
                                            *Opcodes, *Registers)) {}

  /// Sets the text and size, unless the bytes are no instruction.
  bool read(ArrayRef<uint8_t> Bytes, Instruction &I) {
    MCInst Machine;
    uint64_t Size;
    if (Decoder->getInstruction(Machine, Size, Bytes, 0, nulls()) !=
        MCDisassembler::Success)
      return false;
    std::string Text;
    raw_string_ostream Out(Text);
    Printer->printInst(&Machine, 0, "", *Subtarget, Out);
    I.Text = StringRef(Text).trim();
    I.Size = Size;
    return true;
  }

private:
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCInstrInfo> Opcodes;
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  MCContext Context;
  std::unique_ptr<MCDisassembler> Decoder;
  std::unique_ptr<MCInstPrinter> Printer;
};

static void makeFault(Instruction &I, std::string Reason) {
  I.Touches = {};
  I.Run = [Reason = std::move(Reason)](Wave &W) {
    W.fault(Failure::IllegalInstruction, Reason);
  };
}

std::string decode(Instruction &I, uint32_t FirstWord, const Chip &Gpu,
                   const KernelInfo &Kernel) {
  auto [First, Second] = StringRef(I.Text).split(" :: ");
  Statement S(First, FirstWord, Gpu, Kernel);
  if (!Second.empty()) {
    Statement Other(Second, FirstWord, Gpu, Kernel);
    decodeDualIssue(S, Other, I);
    S.reject(Other.problem());
    I.Touches.add(S);
    I.Touches.add(Other);
    return S.problem();
  }
  for (auto *Decoder : {decodeVectorAlu, decodeScalarAlu, decodeControl,
                        decodeCacheControl, decodeScalarLoad, decodeCrossLane,
                        decodeMatrix, decodeVectorMemory, decodeLds})
    if (Decoder(S, I)) {
      I.Touches.add(S);
      return S.problem();
    }
  return "unknown opcode";
}

Program::Program(const Chip &Gpu, const KernelInfo &Kernel)
    : Gpu(Gpu), Kernel(Kernel),
      Hazards(Gpu, (Kernel.Code.End - Kernel.Code.Begin) / 4),
      Known((Kernel.Code.End - Kernel.Code.Begin) / 4),
      Reader(std::make_unique<Disassembler>(Gpu)) {
  makeFault(OutsideCode, "a jump left the kernel's code");
}

Program::~Program() = default;

const Instruction &Program::decodeAt(uint64_t Pc) {
  uint64_t Word = (Pc - Kernel.Code.Begin) / 4;
  if (Word >= Known.size())
    return OutsideCode;
  std::lock_guard Guard(Lock);
  if (const Instruction *I = Known[Word])
    return *I;

  ArrayRef Bytes(reinterpret_cast<const uint8_t *>(Kernel.Code.Begin),
                 Known.size() * 4);
  Bytes = Bytes.drop_front(Word * 4);
  Instruction &I = Decoded.emplace_back();
  std::string Problem =
      Reader->read(Bytes, I)
          ? decode(I, support::endian::read32le(Bytes.data()), Gpu, Kernel)
          : "these bytes are no instruction";
  if (!Problem.empty())
    makeFault(I, std::move(Problem));
  else
    I.OnScalars = {I.Touches, support::endian::read32le(Bytes.data()), Gpu};
  Known[Word].store(&I, std::memory_order_release);
  return I;
}

} // namespace forge::sim
