// Reads the JSON file that describes a pair.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Pair.h"
#include "bench/Paths.h"
#include "bench/Workload.h"
#include "runtime/core/TensorMaps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace forge::bench {
namespace {

/// Each method reports to its path and returns false, as llvm::json's do.
class PairReader {
public:
  PairReader(StringRef File, StringRef SizeName, unsigned WaveSize)
      : File(File), SizeName(SizeName), WaveSize(WaveSize) {}
  bool read(const json::Value &Text, json::Path Path);

  Pair Result;

private:
  bool readSizes(const json::Object &Top, json::Path Path);
  bool readArgument(const json::Value &Text, json::Path Path);
  bool readSide(const json::Value &Text, Side &Out, json::Path Path);
  bool readTensorMap(const json::Value &Text, json::Path Path);
  bool readShape(const json::Value &Text, MutableArrayRef<unsigned> Out,
                 json::Path Path) const;
  template <typename T>
  bool readCount(const json::Value *Text, T &Out, json::Path Path) const;
  std::optional<uint64_t> evaluate(StringRef Expression) const;

  StringRef File, SizeName;
  unsigned WaveSize;
};

bool refuse(json::Path Path, StringLiteral Why) {
  Path.report(Why);
  return false;
}

/// A misspelt key would otherwise change the benchmark without a word.
bool hasKeys(const json::Value &Text, ArrayRef<StringRef> Required,
             ArrayRef<StringRef> Optional, json::Path Path) {
  const json::Object *Fields = Text.getAsObject();
  if (!Fields)
    return refuse(Path, "expected an object");
  for (const auto &[Key, Value] : *Fields)
    if (StringRef Name = Key;
        !is_contained(Required, Name) && !is_contained(Optional, Name))
      return refuse(Path.field(Key), "unknown key");
  for (StringRef Key : Required)
    if (!Fields->get(Key))
      return refuse(Path.field(Key), "missing value");
  return true;
}

bool readType(const json::Value &Text, NumberType &Out, json::Path Path) {
  auto Type =
      StringSwitch<std::optional<NumberType>>(Text.getAsString().value_or(""))
          .Case("f16", NumberType::F16)
          .Case("bf16", NumberType::BF16)
          .Case("tf32", NumberType::TF32)
          .Case("f32", NumberType::F32)
          .Case("i8", NumberType::I8)
          .Case("i32", NumberType::I32)
          .Case("u32", NumberType::U32)
          .Case("e2m1x8", NumberType::E2M1x8)
          .Case("2of4x8", NumberType::TwoOfFourX8)
          .Default(std::nullopt);
  if (!Type)
    return refuse(
        Path, "expected f16, bf16, tf32, f32, i8, i32, u32, e2m1x8 or 2of4x8");
  Out = *Type;
  return true;
}

/// Replaces each ${NAME} that Names has. A string that is nothing else takes
/// the value's type too.
void substitute(json::Value &Text, const json::Object &Names) {
  if (json::Array *List = Text.getAsArray())
    for (json::Value &Item : *List)
      substitute(Item, Names);
  if (json::Object *Fields = Text.getAsObject())
    for (auto &Field : *Fields)
      substitute(Field.second, Names);
  std::optional<StringRef> Rest = Text.getAsString();
  if (!Rest)
    return;
  std::string Result;
  raw_string_ostream OS(Result);
  for (size_t Start; (Start = Rest->find("${")) != StringRef::npos;) {
    size_t End = Rest->find('}', Start);
    if (End == StringRef::npos)
      break;
    const json::Value *Value = Names.get(Rest->slice(Start + 2, End));
    OS << Rest->take_front(Value ? Start : End + 1);
    Rest = Rest->drop_front(End + 1);
    if (!Value)
      continue;
    if (Result.empty() && Rest->empty()) {
      Text = *Value;
      return;
    }
    if (std::optional<StringRef> String = Value->getAsString())
      OS << *String;
    else
      OS << *Value;
  }
  Text = Result + Rest->str();
}

std::optional<uint64_t> PairReader::evaluate(StringRef Expression) const {
  size_t Operator = Expression.find_last_of("*/");
  StringRef Last = Expression.substr(Operator + 1).trim();
  uint64_t Right = WaveSize;
  if (auto Found = Result.Size.find(Last); Found != Result.Size.end())
    Right = Found->second;
  else if (Last != "WAVE" && !to_integer(Last, Right, 10))
    return std::nullopt;
  if (Operator == StringRef::npos)
    return Right;
  std::optional<uint64_t> Left = evaluate(Expression.take_front(Operator));
  if (!Left || !Right)
    return std::nullopt;
  return Expression[Operator] == '*' ? SaturatingMultiply(*Left, Right)
                                     : divideCeil(*Left, Right);
}

template <typename T>
bool PairReader::readCount(const json::Value *Text, T &Out,
                           json::Path Path) const {
  constexpr size_t LongestExpression = 1000;
  if (!Text)
    return true;
  std::optional<uint64_t> Count = Text->getAsUINT64();
  if (auto String = Text->getAsString();
      String && String->size() < LongestExpression)
    Count = evaluate(*String);
  if (!Count)
    return refuse(Path, "expected a count, or sizes joined by * and /");
  if (*Count >= std::numeric_limits<T>::max())
    return refuse(Path, "too large a count");
  Out = *Count;
  return true;
}

bool PairReader::readShape(const json::Value &Text,
                           MutableArrayRef<unsigned> Out,
                           json::Path Path) const {
  const json::Array *List = Text.getAsArray();
  if (!List || List->empty() || List->size() > Out.size())
    return refuse(Path,
                  Out.size() == 3
                      ? StringLiteral("expected a list of one to three counts")
                      : StringLiteral("expected a list of one to five counts"));
  return all_of(seq(List->size()), [&](size_t I) {
    return readCount(&(*List)[I], Out[I], Path.index(I));
  });
}

bool PairReader::readSizes(const json::Object &Top, json::Path Path) {
  const json::Value *All = Top.get("sizes");
  if (!All)
    return true;
  std::map<std::string, uint64_t> Chosen;
  if (!hasKeys(*All, {"small", "large"}, {}, Path) ||
      !fromJSON(*All->getAsObject()->get(SizeName), Chosen,
                Path.field(SizeName)))
    return false;
  Result.Size.insert(Chosen.begin(), Chosen.end());
  return true;
}

bool PairReader::readArgument(const json::Value &Text, json::Path Path) {
  Argument &New = Result.Arguments.emplace_back();
  std::vector<double> Range = {New.Low, New.High};
  json::ObjectMapper Map(Text, Path);
  if (!hasKeys(Text, {"type"}, {"count", "value", "output", "range"}, Path) ||
      !readType(*Text.getAsObject()->get("type"), New.Type,
                Path.field("type")) ||
      !Map.mapOptional("output", New.IsOutput) ||
      !Map.mapOptional("range", Range))
    return false;
  if (Range.size() != 2 || Range[0] > Range[1])
    return refuse(Path.field("range"), "expected the lowest and highest value");
  const json::Object &Fields = *Text.getAsObject();
  if (New.Type >= NumberType::U32 && !Fields.get("range"))
    Range = {0, UINT32_MAX};
  if (New.Type == NumberType::I8 && !Fields.get("range"))
    Range = {INT8_MIN, INT8_MAX};
  New.Low = Range[0];
  New.High = Range[1];

  const json::Value *Value = Fields.get("value");
  if (!Value == !Fields.get("count"))
    return refuse(Path, "expected either a count or a value");
  if (Value && Value->getAsNumber())
    return Map.map("value", New.Value);
  unsigned Count = 0;
  if (!readCount(Value ? Value : Fields.get("count"), Count,
                 Path.field(Value ? "value" : "count")))
    return false;
  if (Value)
    New.Value = Count;
  else
    New.Count = Count;
  return Value || Count || refuse(Path, "a buffer cannot be empty");
}

bool PairReader::readSide(const json::Value &Text, Side &Out, json::Path Path) {
  json::ObjectMapper Map(Text, Path);
  if (!hasKeys(Text, {"source", "kernel", "grid", "block"},
               {"flags", "shared_bytes", "reference", "setup", "tensor_maps"},
               Path) ||
      !Map.map("source", Out.Source) || !Map.map("kernel", Out.Kernel) ||
      !Map.mapOptional("flags", Out.Flags) ||
      !Map.mapOptional("setup", Out.Setup) ||
      !Map.mapOptional("reference", Out.Reference))
    return false;
  SmallString<128> Source(Out.Source), Folder(sys::path::parent_path(File));
  if (sys::fs::make_absolute(Folder))
    return refuse(Path, "the current folder cannot be found");
  sys::fs::make_absolute(Folder, Source);
  Out.Source = Source.str();
  const json::Object &Fields = *Text.getAsObject();
  return readShape(*Fields.get("grid"), Out.Grid, Path.field("grid")) &&
         readShape(*Fields.get("block"), Out.Block, Path.field("block")) &&
         readCount(Fields.get("shared_bytes"), Out.SharedBytes,
                   Path.field("shared_bytes"));
}

/// By its size alone, which is all that a copy depends on.
std::optional<TensorElement> elementOf(const Argument &Buffer) {
  switch (Buffer.Count ? Numbers(Buffer.Type, 0).elementBytes() : 0) {
  case 1:
    return TensorElement::U8;
  case 2:
    return TensorElement::U16;
  case 4:
    return TensorElement::U32;
  default:
    return std::nullopt;
  }
}

bool PairReader::readTensorMap(const json::Value &Text, json::Path Path) {
  auto &[Index, Map] = Result.Cuda.TensorMaps.emplace_back();
  if (!hasKeys(Text, {"argument", "sizes", "box"}, {"swizzle"}, Path))
    return false;
  const json::Object &Fields = *Text.getAsObject();
  unsigned Swizzle = 0;
  if (!readCount(Fields.get("argument"), Index, Path.field("argument")) ||
      !readShape(*Fields.get("sizes"), Map.Sizes, Path.field("sizes")) ||
      !readShape(*Fields.get("box"), Map.Box, Path.field("box")) ||
      !readCount(Fields.get("swizzle"), Swizzle, Path.field("swizzle")))
    return false;
  if (Index >= Result.Arguments.size() || !elementOf(Result.Arguments[Index]))
    return refuse(Path.field("argument"), "expected the number of a buffer");
  if (!is_contained({0U, 32U, 64U, 128U}, Swizzle))
    return refuse(Path.field("swizzle"), "expected 0, 32, 64 or 128");
  Map.Element = *elementOf(Result.Arguments[Index]);
  Map.Rank = Fields.getArray("sizes")->size();
  Map.SwizzleMask = Swizzle ? Swizzle / 16 - 1 : 0;
  uint64_t Elements = 1;
  for (unsigned Axis : seq(Map.Rank)) {
    if (Axis)
      Map.Strides[Axis - 1] = Elements * bitsOf(Map.Element) / 8;
    Elements = SaturatingMultiply<uint64_t>(Elements, Map.Sizes[Axis]);
    Map.Steps[Axis] = 1;
  }
  if (Elements > *Result.Arguments[Index].Count)
    return refuse(Path.field("sizes"), "the buffer has fewer elements");
  return (core::isValid(Map) && core::fillsSwizzle(Map)) ||
         refuse(Path, "cuTensorMapEncodeTiled would refuse this map");
}

bool PairReader::read(const json::Value &Text, json::Path Path) {
  if (!hasKeys(Text, {"version", "arguments", "cuda", "native"},
               {"sizes", "flops", "bytes", "tolerance", "targets",
                "matrix_type", "variants"},
               Path))
    return false;
  const json::Object &Top = *Text.getAsObject();
  if (Top.getInteger("version") != 1)
    return refuse(Path.field("version"), "expected 1");
  Result.Name = sys::path::stem(File);
  std::vector<std::string> Targets;
  json::ObjectMapper Map(Text, Path);
  if (!readSizes(Top, Path.field("sizes")) ||
      !Map.mapOptional("tolerance", Result.Tolerance) ||
      !Map.mapOptional("targets", Targets) ||
      !readCount(Top.get("flops"), Result.Flops, Path.field("flops")) ||
      !readCount(Top.get("bytes"), Result.Bytes, Path.field("bytes")) ||
      !readSide(*Top.get("cuda"), Result.Cuda, Path.field("cuda")) ||
      !readSide(*Top.get("native"), Result.Native, Path.field("native")))
    return false;
  Result.WantsPeakMatrixRate = std::erase(Targets, "peak-matrix-rate");
  Result.HasOperandsFromMemory = std::erase(Targets, "operands-from-memory");
  if (!Targets.empty())
    return refuse(Path.field("targets"),
                  "expected peak-matrix-rate or operands-from-memory");
  if (!Result.Native.Setup.empty())
    return refuse(Path.field("native").field("setup"), "unknown key");
  if (Top.getObject("native")->get("tensor_maps"))
    return refuse(Path.field("native").field("tensor_maps"), "unknown key");
  if (Result.WantsPeakMatrixRate)
    Result.MatrixType = NumberType::F16;
  if (const json::Value *Type = Top.get("matrix_type");
      Type &&
      !readType(*Type, Result.MatrixType.emplace(), Path.field("matrix_type")))
    return false;

  json::Path ListPath = Path.field("arguments");
  const json::Array *List = Top.getArray("arguments");
  if (!List)
    return refuse(ListPath, "expected a list");
  for (auto [Index, Item] : enumerate(*List))
    if (!readArgument(Item, ListPath.index(Index)))
      return false;
  if (const json::Value *Maps = Top.getObject("cuda")->get("tensor_maps")) {
    json::Path Cuda = Path.field("cuda"), MapsPath = Cuda.field("tensor_maps");
    if (!Maps->getAsArray())
      return refuse(MapsPath, "expected a list");
    for (auto [Index, Item] : enumerate(*Maps->getAsArray()))
      if (!readTensorMap(Item, MapsPath.index(Index)))
        return false;
  }
  return any_of(Result.Arguments,
                [](const Argument &A) { return A.IsOutput && A.Count; }) ||
         refuse(ListPath, "expected an output buffer to check");
}

/// A file without variants has one, with no names.
bool readVariants(const json::Value &Text, std::vector<json::Object> &Out,
                  json::Path Top) {
  const json::Object *Fields = Text.getAsObject();
  if (!Fields || !Fields->get("variants")) {
    Out.emplace_back();
    return true;
  }
  json::Path Path = Top.field("variants");
  const json::Array *List = Fields->getArray("variants");
  if (!List || List->empty())
    return refuse(Path, "expected a list of one or more objects");
  for (auto [Index, Item] : enumerate(*List)) {
    const json::Object *Names = Item.getAsObject();
    if (!Names || !Names->getString("name"))
      return refuse(Path.index(Index), "expected an object with a name");
    if (any_of(Out, [&](const json::Object &Earlier) {
          return Earlier.getString("name") == Names->getString("name");
        }))
      return refuse(Path.index(Index), "another variant has this name");
    Out.push_back(*Names);
  }
  return true;
}

} // namespace

Expected<std::vector<Pair>> readPairs(StringRef Path, StringRef SizeName,
                                      unsigned WaveSize) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Contents = (*File)->getBuffer();
  Contents.consume_front("\xef\xbb\xbf");
  Expected<json::Value> Text = json::parse(Contents);
  if (!Text)
    return createFileError(Path, Text.takeError());
  json::Path::Root Root("pair");
  std::vector<json::Object> Variants;
  if (!readVariants(*Text, Variants, Root))
    return createFileError(Path, Root.getError());
  std::vector<Pair> Pairs;
  for (json::Object &Names : Variants) {
    Names.try_emplace("TOOLCHAIN", json::fixUTF8(installation().Toolchain));
    json::Value Filled = *Text;
    substitute(Filled, Names);
    PairReader Reader(Path, SizeName, WaveSize);
    if (!Reader.read(Filled, Root))
      return createFileError(Path, Root.getError());
    if (StringRef Name = Names.getString("name").value_or(""); !Name.empty())
      Reader.Result.Name += "-" + Name.str();
    Pairs.push_back(std::move(Reader.Result));
  }
  return Pairs;
}

} // namespace forge::bench
