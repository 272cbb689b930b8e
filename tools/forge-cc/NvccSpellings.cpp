// Respells what nvcc accepts, and clang rejects with no flag to allow it. No
// rule changes the meaning of code that clang already accepts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-cc/NvccSpellings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <map>
#include <set>

using namespace llvm;
using namespace forge::cc;

/// Words, literals and single marks, to the end of the file.
using Tokens = ArrayRef<StringRef>;
/// What replaces the character at each address.
using Edits = std::map<const char *, std::string>;

static size_t lengthThrough(StringRef Text, StringRef End, size_t From) {
  return std::min(Text.find(End, From), Text.size()) + End.size();
}

static size_t tokenLength(StringRef Text) {
  if (Text.starts_with("//"))
    return lengthThrough(Text, "\n", 2);
  if (Text.starts_with("/*"))
    return lengthThrough(Text, "*/", 2);
  if (Text.starts_with("R\""))
    return lengthThrough(Text, ")" + Text.slice(2, Text.find('(')).str() + '"',
                         2);
  size_t Length = 1;
  if (Text[0] == '"' || Text[0] == '\'') {
    while (Length < Text.size() && Text[Length] != Text[0] &&
           Text[Length] != '\n')
      Length += Text[Length] == '\\' ? 2 : 1;
    return Length + 1;
  }
  auto InWord = [&](char C) {
    return isAlnum(C) || C == '_' || (C == '\'' && isDigit(Text[0]));
  };
  return std::max(Length, Text.take_while(InWord).size());
}

static std::vector<StringRef> tokenize(StringRef Text) {
  std::vector<StringRef> All;
  while (!(Text = Text.ltrim(" \t\r\n\\")).empty()) {
    StringRef Token = Text.take_front(tokenLength(Text));
    Text = Text.drop_front(Token.size());
    if (!Token.starts_with("//") && !Token.starts_with("/*"))
      All.push_back(Token);
  }
  return All;
}

static bool startsWith(Tokens Rest, Tokens Start) {
  return Rest.take_front(Start.size()) == Start;
}

/// In an asm with operands, `%laneid` stands for `%%laneid`.
static void escapeRegisters(Tokens Rest, Edits &Changes) {
  if (!is_contained({"asm", "__asm", "__asm__"}, Rest[0]))
    return;
  Tokens Template = Rest.take_until(
      [](StringRef Token) { return Token == ":" || Token == ";"; });
  if (!startsWith(Rest.drop_front(Template.size()), {":"}))
    return;
  for (StringRef Literal : Template) {
    if (!Literal.ends_with('"'))
      continue;
    for (size_t I = 0; I + 2 < Literal.size(); ++I) {
      if (Literal[I] != '%')
        continue;
      char First = Literal[++I], Second = Literal[I + 1];
      // One letter before an operand's number or name is a modifier.
      if (First == '_' || (isAlpha(First) && !isDigit(Second) && Second != '['))
        Changes[Literal.data() + I - 1] = "%%";
    }
  }
}

static void joinThree(Tokens Marks, StringRef Joined, Edits &Changes) {
  if (Marks[2].data() == Marks[0].data() + 2)
    return;
  Changes[Marks[0].data()] = Joined;
  Changes[Marks[1].data()] = Changes[Marks[2].data()] = "";
}

/// Visual Studio formats a launch as `kernel << <grid, block >> > ()`.
static void joinChevrons(Tokens Rest, Edits &Changes) {
  if (Rest[0] == "operator" || !startsWith(Rest.drop_front(), {"<", "<", "<"}))
    return;
  for (Tokens End = Rest; !End.empty() && End[0] != ";"; End = End.drop_front())
    if (startsWith(End, {">", ">", ">", "("})) {
      joinThree(Rest.drop_front(), "<<<", Changes);
      joinThree(End, ">>>", Changes);
      return;
    }
}

static bool isName(StringRef Token) {
  return isAlpha(Token[0]) || Token[0] == '_';
}

static StringRef textOf(Tokens Words) {
  return {Words.front().begin(),
          size_t(Words.back().end() - Words.front().begin())};
}

/// \p Words must not be empty.
static void surround(Tokens Words, const Twine &Before, const Twine &After,
                     Edits &Changes) {
  const char *First = Words.front().begin(), *Last = Words.back().end() - 1;
  Changes[First] = (Before + Twine(*First)).str();
  Changes.try_emplace(Last, 1, *Last).first->second += After.str();
}

/// In `auto t = threadIdx;`. See builtin_values.h.
static void copyBuiltin(Tokens Rest, Edits &Changes) {
  if (Rest[0] != "auto")
    return;
  Rest = Rest.drop_while([](StringRef Token) {
    return isName(Token) || StringRef("[,]").contains(Token[0]);
  });
  if (Rest.size() >= 3 && is_contained({"=", "{", "("}, Rest[0]) &&
      is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim"}, Rest[1]) &&
      is_contained({";", ",", "}", ")"}, Rest[2]))
    surround(Rest[1], "__forge_value(", ")", Changes);
}

/// nvcc only warns of a `#pragma unroll` before something other than a loop, or
/// with a count that is no constant.
static void forgiveUnroll(Tokens Rest, Edits &Changes) {
  if (!startsWith(Rest, {"#", "pragma", "unroll"}))
    return;
  Tokens Count = Rest.drop_front(3).take_while([&](StringRef Token) {
    return !StringRef(Rest[2].end(), Token.data() - Rest[2].end())
                .contains('\n');
  });
  Tokens After = Rest.drop_front(3 + Count.size());
  bool IsContinued = !Count.empty() && !After.empty() &&
                     textOf({Count.back(), After[0]}).contains('\\');
  // Any other word could be a macro for a loop.
  if (!After.empty() &&
      is_contained({"{", "}", "if", "switch", "return", "const", "constexpr",
                    "auto", "int", "unsigned", "float", "double", "asm",
                    "__syncthreads"},
                   After[0]))
    Changes[Rest[2].data()] = "ignored_u";
  else if (any_of(Count, isName) && !IsContinued)
    surround(Count, "(__builtin_constant_p((" + textOf(Count) + ")) ? (",
             ") : 1)", Changes);
}

static std::string applyEdits(StringRef Text, const Edits &Changes) {
  std::string Result;
  const char *Copied = Text.begin();
  for (const auto &[Place, Replacement] : Changes) {
    Result.append(Copied, Place).append(Replacement);
    Copied = Place + 1;
  }
  return Result.append(Copied, Text.end());
}

static StringRef includedName(Tokens Rest, StringRef Text) {
  if (!startsWith(Rest, {"#", "include"}) || Rest.size() < 3)
    return "";
  return Text.substr(Rest[2].data() + 1 - Text.data()).take_until([](char C) {
    return C == '"' || C == '>' || C == '\n';
  });
}

std::vector<RespelledFile> forge::cc::respellForClang(StringRef Source,
                                                      const Arguments &Flags) {
  // The first folder is the includer's.
  std::vector<std::string> Pending = {Source.str()}, Folders(1);
  for (auto [Index, Flag] : enumerate(Flags)) {
    StringRef Previous = Index ? StringRef(Flags[Index - 1]) : "";
    if (Previous == "-include")
      Pending.push_back(Flag);
    else if (Previous == "-isystem")
      Folders.push_back(Flag);
    else if (Flag.starts_with("-I"))
      Folders.push_back(Flag.substr(2));
  }

  std::vector<RespelledFile> Files;
  std::set<sys::fs::UniqueID> Seen;
  while (!Pending.empty()) {
    std::string Path = std::move(Pending.back());
    Pending.pop_back();
    sys::fs::file_status Status;
    if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status) ||
        !Seen.insert(Status.getUniqueID()).second)
      continue;
    // Clang reports a file that it needs and cannot read.
    auto File = MemoryBuffer::getFile(Path);
    if (!File)
      continue;
    StringRef Text = (*File)->getBuffer();
    Folders[0] = sys::path::parent_path(Path);
    std::vector<StringRef> All = tokenize(Text);
    Edits Changes;
    for (Tokens Rest = All; !Rest.empty(); Rest = Rest.drop_front()) {
      for (auto Rule :
           {escapeRegisters, joinChevrons, copyBuiltin, forgiveUnroll})
        Rule(Rest, Changes);
      if (StringRef Name = includedName(Rest, Text); !Name.empty())
        for (StringRef Folder : Folders) {
          SmallString<128> Header(sys::path::is_absolute(Name) ? "" : Folder);
          sys::path::append(Header, Name);
          Pending.emplace_back(Header);
        }
    }
    if (!Changes.empty())
      Files.push_back({Path, applyEdits(Text, Changes)});
  }
  return Files;
}
