// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-rtc/LeadingIncludes.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace forge::rtc;

static StringRef skipComments(StringRef Text) {
  for (;;) {
    Text = Text.ltrim();
    auto [Line, Rest] = Text.split('\n');
    if (Line.starts_with("//") && !Line.rtrim().ends_with("\\"))
      Text = Rest;
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else
      return Text;
  }
}

/// By its name, a guard is no macro that a system header would look at.
static StringRef skipIncludeGuard(StringRef Text) {
  const Regex Guard("^#ifndef ([A-Za-z][A-Za-z0-9_]*_(H|HPP|CUH)_*)\r?\n"
                    "#define \\1\r?\n");
  constexpr size_t LongestGuard = 256;
  SmallVector<StringRef> Parts;
  return Guard.match(Text.take_front(LongestGuard), &Parts)
             ? Text.drop_front(Parts[0].size())
             : Text;
}

static std::string pathOf(StringRef Folder, StringRef Name) {
  SmallString<128> Path(Name);
  if (!Name.starts_with("/"))
    sys::path::append(Path = Folder, Name);
  sys::path::remove_dots(Path);
  return Path.str().str();
}

namespace {

/// Each method returns whether the scan may go on.
class Scanner {
public:
  explicit Scanner(const Compilation &Job) : Job(Job) {
    for (const File &Header : Job.Headers)
      InMemory[pathOf(SourceFolder, Header.Name)] = Header.Text;
    StringRef Previous;
    for (StringRef Word : Job.Command)
      if (std::exchange(Previous, Word) == "-I" ||
          (Word.consume_front("-I") && !Word.empty()))
        Folders.push_back(Word);
  }

  bool scan(StringRef Text, StringRef Folder) {
    Text.consume_front("\xef\xbb\xbf");
    Text = skipIncludeGuard(skipComments(Text));
    while (!(Text = skipComments(Text)).empty()) {
      SmallVector<StringRef> Parts;
      if (!Directive.match(Text.split('\n').first, &Parts) ||
          (!Parts[3].empty() && !include(Parts[3], Parts[2] == "<", Folder)))
        return false;
      Text = Text.drop_front(Parts[0].size());
    }
    return true;
  }

  std::string Lines;

private:
  /// Searches in clang's order.
  bool include(StringRef Name, bool Angled, StringRef Beside) {
    auto Has = [&](StringRef Folder) {
      std::string Path = pathOf(Folder, Name);
      return InMemory.contains(Path) || sys::fs::exists(Path);
    };
    if (!Angled && Has(Beside))
      return enter(pathOf(Beside, Name));
    if (const StringRef *Folder = find_if(Folders, Has);
        Folder != Folders.end())
      return enter(pathOf(*Folder, Name));
    // These two come after CUDA's headers, which may have the name too.
    if (any_of(Job.SystemFolders, Has) || Has(SourceFolder))
      return false;
    Lines += ("#include <" + Name + ">\n").str();
    return true;
  }

  bool enter(const std::string &Path) {
    constexpr unsigned MaxFiles = 64;
    if (Seen.size() == MaxFiles || !Seen.insert(Path).second)
      return false;
    StringRef Folder = sys::path::parent_path(Path);
    if (auto Found = InMemory.find(Path); Found != InMemory.end())
      return scan(Found->second, Folder);
    if (!sys::fs::is_regular_file(Path))
      return false;
    auto Text = MemoryBuffer::getFile(Path);
    return Text && scan((*Text)->getBuffer(), Folder);
  }

  const Regex Directive{
      "^#[ \t]*(pragma once|include[ \t]*([<\"])([^>\"]+)[>\"])"};
  const Compilation &Job;
  StringMap<StringRef> InMemory;
  SmallVector<StringRef> Folders;
  StringSet<> Seen;
};

} // namespace

std::string forge::rtc::findLeadingIncludes(const Compilation &Job) {
  Scanner Found(Job);
  // A second -include comes before the source, and may define anything.
  if (count(Job.Command, "-include") == 1)
    Found.scan(Job.Source.Text, SourceFolder);
  return Found.Lines;
}
