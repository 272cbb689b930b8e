// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/clang-plugin/Interface.h"
#include "tools/WriteFile.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace forge::cc;

// llvm::json finds these by argument-dependent lookup.
namespace forge::cc {

static json::Value toJSON(const Layout &L) {
  return json::Object{{"name", L.Name},
                      {"offset", L.Offset},
                      {"size", L.Size},
                      {"members", L.Members}};
}

static bool fromJSON(const json::Value &From, Layout &L, json::Path Path) {
  json::ObjectMapper O(From, Path);
  return O && O.map("name", L.Name) && O.map("offset", L.Offset) &&
         O.map("size", L.Size) && O.map("members", L.Members);
}

static json::Value toJSON(const Lambda &L) {
  return json::Object{{"where", L.Where}, {"scope", L.ScopeIndex}};
}

static bool fromJSON(const json::Value &From, Lambda &L, json::Path Path) {
  json::ObjectMapper O(From, Path);
  return O && O.map("where", L.Where) && O.map("scope", L.ScopeIndex);
}

static json::Value toJSON(const Symbol &S) {
  return json::Object{{"name", S.Name},
                      {"unnumbered", S.UnnumberedName},
                      {"lambdas", S.Lambdas},
                      {"values", S.Values}};
}

static bool fromJSON(const json::Value &From, Symbol &S, json::Path Path) {
  json::ObjectMapper O(From, Path);
  return O && O.map("name", S.Name) && O.map("unnumbered", S.UnnumberedName) &&
         O.map("lambdas", S.Lambdas) && O.map("values", S.Values);
}

static bool fromJSON(const json::Value &From, Interface &I, json::Path Path) {
  json::ObjectMapper O(From, Path);
  return O && O.map("symbols", I.Symbols) && O.map("scopes", I.Scopes);
}

} // namespace forge::cc

Expected<Interface> Interface::read(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  return json::parse<Interface>((*File)->getBuffer());
}

Error Interface::write(StringRef Path) const {
  std::string Text;
  raw_string_ostream(Text) << json::Value(
      json::Object{{"symbols", Symbols}, {"scopes", Scopes}});
  return writeFile(Path, Text);
}
