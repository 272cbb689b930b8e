// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/KernelConfig.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral MappingNames[] = {"native", "packed", "wide"};
constexpr StringLiteral TwinNames[] = {"halves", "neighbours", "matrix"};
constexpr std::pair<const char *, bool KernelConfig::*> Switches[] = {
    {"fast-matrix-denormals", &KernelConfig::FastMatrixDenormals},
    {"unrounded-accumulators", &KernelConfig::UnroundedAccumulators},
    {"behind-trap", &KernelConfig::BehindTrap},
    {"split-grid", &KernelConfig::SplitGrid}};

StringRef forge::toString(WaveMapping Mapping) {
  return MappingNames[static_cast<unsigned>(Mapping)];
}

template <typename Enum>
static bool parseName(StringRef Text, ArrayRef<StringLiteral> Names,
                      std::optional<Enum> &Result) {
  const auto *Found = find(Names, Text.lower());
  if (Found != Names.end())
    Result = static_cast<Enum>(Found - Names.begin());
  return Found != Names.end();
}

static bool parseThreads(StringRef Text, unsigned &Result) {
  return to_integer(Text.trim(), Result, 10) && Result >= 1 &&
         Result <= MaxBlockThreads;
}

static bool parseShape(StringRef Text, unsigned Most,
                       std::optional<std::array<unsigned, 3>> &Shape) {
  SmallVector<StringRef> Sizes;
  Text.split(Sizes, ',');
  auto &[X, Y, Z] = Shape.emplace(std::array{1U, 1U, 1U});
  for (auto [Size, Dimension] : zip(Sizes, *Shape))
    if (!parseThreads(Size, Dimension))
      return false;
  return Sizes.size() <= 3 && X * Y * Z <= Most;
}

static Error parseSetting(StringRef Key, StringRef Value,
                          KernelConfig &Config) {
  auto Expect = [&](bool Valid, StringRef Wanted) -> Error {
    if (Valid)
      return Error::success();
    return createStringError("invalid " + Key + " '" + Value + "': expected " +
                             Wanted);
  };
  if (Key == "arch") {
    Expected<const Target &> Gpu = findTarget(Value);
    if (Gpu)
      Config.Gpu = &*Gpu;
    return Gpu.takeError();
  }
  if (Key == "block")
    return Expect(parseShape(Value, MaxBlockThreads, Config.Block),
                  "X[,Y[,Z]], of 1 to 1024 threads");
  if (Key == "cluster")
    return Expect(parseShape(Value, MaxClusterBlocks, Config.Cluster),
                  "X[,Y[,Z]], of 1 to 16 blocks");
  if (Key == "max-threads")
    return Expect(parseThreads(Value, Config.MaxThreads), "1 to 1024");
  if (Key == "dynamic-shared")
    return Expect(to_integer(Value, Config.DynamicSharedBytes.emplace(), 10),
                  "a number of bytes");
  if (Key == "padded-shared")
    return Expect(to_integer(Value, Config.PaddedSharedBytes.emplace(), 10),
                  "a number of bytes");
  if (Key == "resident-shared")
    return Expect(to_integer(Value, Config.ResidentSharedBytes.emplace(), 10),
                  "a number of bytes");
  if (Key == "mapping")
    return Expect(parseName(Value, MappingNames, Config.Mapping),
                  "native, packed or wide");
  if (Key == "twins")
    return Expect(parseName(Value, TwinNames, Config.Twins),
                  "halves, neighbours or matrix");
  for (auto [Name, Field] : Switches)
    if (Key == Name) {
      Config.*Field = Value == "1";
      return Expect(Value == "0" || Value == "1", "0 or 1");
    }
  if (Key == "matrix-instruction")
    Config.MatrixInstruction = Value;
  else if (Key == "uses")
    Config.MatrixInstructionsUsed = Value;
  else
    return createStringError("unknown setting '" + Key + "'");
  return Error::success();
}

Expected<KernelConfig> KernelConfig::parse(const Settings &Text) {
  KernelConfig Config;
  for (const auto &[Key, Value] : Text)
    if (Error E = parseSetting(Key, Value, Config))
      return std::move(E);
  if (!Config.Gpu)
    return createStringError("no architecture given, such as --arch=gfx942");
  if (Config.Mapping == WaveMapping::Wide && Config.Gpu->inWave64())
    Config.Gpu = Config.Gpu->inWave64();
  if (Config.Mapping && (Config.Mapping == WaveMapping::Native) !=
                            (Config.Gpu->WaveSize == WarpSize))
    return createStringError(formatv(
        "the {0} mapping does not exist on {1}, whose waves have {2} "
        "lanes",
        toString(*Config.Mapping), Config.Gpu->Name, Config.Gpu->WaveSize));
  return Config;
}

Settings KernelConfig::print() const {
  Settings Text = {{"arch", Gpu->Name.str()}};
  if (Block)
    Text["block"] =
        formatv("{0:$[,]}", llvm::make_range(Block->begin(), Block->end()));
  if (Cluster)
    Text["cluster"] = formatv("{0:$[,]}", llvm::iterator_range(*Cluster));
  if (MaxThreads != MaxBlockThreads)
    Text["max-threads"] = utostr(MaxThreads);
  if (DynamicSharedBytes)
    Text["dynamic-shared"] = utostr(*DynamicSharedBytes);
  if (PaddedSharedBytes)
    Text["padded-shared"] = utostr(*PaddedSharedBytes);
  if (ResidentSharedBytes)
    Text["resident-shared"] = utostr(*ResidentSharedBytes);
  if (Mapping)
    Text["mapping"] = toString(*Mapping);
  if (Twins)
    Text["twins"] = TwinNames[static_cast<unsigned>(*Twins)];
  if (!MatrixInstruction.empty())
    Text["matrix-instruction"] = MatrixInstruction;
  for (auto [Name, Field] : Switches)
    if (this->*Field)
      Text[Name] = "1";
  if (!MatrixInstructionsUsed.empty())
    Text["uses"] = MatrixInstructionsUsed;
  return Text;
}

bool forge::isKernel(const Function &F) {
  return !F.isDeclaration() &&
         (F.getCallingConv() == CallingConv::PTX_Kernel ||
          F.getCallingConv() == CallingConv::AMDGPU_KERNEL);
}

bool forge::isKernel(mlir::LLVM::LLVMFuncOp F) {
  return !F.isExternal() && (F.getCConv() == mlir::LLVM::CConv::PTX_Kernel ||
                             F.getCConv() == mlir::LLVM::CConv::AMDGPU_KERNEL);
}

Function &forge::getKernel(Module &M) {
  return *find_if(M, [](Function &F) { return isKernel(F); });
}

mlir::LLVM::LLVMFuncOp forge::getKernel(mlir::ModuleOp M) {
  return *find_if(M.getOps<mlir::LLVM::LLVMFuncOp>(),
                  [](mlir::LLVM::LLVMFuncOp F) { return isKernel(F); });
}

Settings forge::getSettings(Module &M) {
  Settings Text;
  for (Attribute A : getKernel(M).getAttributes().getFnAttrs())
    if (A.isStringAttribute())
      if (StringRef Key = A.getKindAsString(); Key.consume_front("forge-"))
        Text[Key.str()] = A.getValueAsString();
  return Text;
}

Settings forge::getSettings(mlir::ModuleOp M) {
  Settings Text;
  for (mlir::NamedAttribute A : M->getAttrs())
    if (auto Value = dyn_cast<mlir::StringAttr>(A.getValue()))
      if (StringRef Key = A.getName(); Key.consume_front("forge."))
        Text[Key.str()] = Value.str();
  return Text;
}

void forge::setSettings(Module &M, const Settings &Text) {
  Function &Kernel = getKernel(M);
  for (const auto &[Key, Value] : getSettings(M))
    Kernel.removeFnAttr("forge-" + Key);
  for (const auto &[Key, Value] : Text)
    Kernel.addFnAttr("forge-" + Key, Value);
}

void forge::setSettings(mlir::ModuleOp M, const Settings &Text) {
  for (const auto &[Key, Value] : getSettings(M))
    M->removeAttr("forge." + Key);
  for (const auto &[Key, Value] : Text)
    M->setAttr("forge." + Key, mlir::StringAttr::get(M.getContext(), Value));
}
