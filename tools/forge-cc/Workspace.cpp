// Runs clang and the other tools, and keeps their temporary files.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-cc/Workspace.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace forge::cc;

Workspace::~Workspace() {
  if (!Folder.empty())
    std::ignore = sys::fs::remove_directories(Folder);
}

Error Workspace::open() {
  if (std::error_code EC = sys::fs::createUniqueDirectory("forge-cc", Folder))
    return createStringError("cannot make a temporary folder: " + EC.message());
  return Error::success();
}

std::string Workspace::temporary(const Twine &Name) {
  return (Folder + "/" + Twine(Files++) + "-" + Name).str();
}

Expected<int> Workspace::exitStatusOf(const Arguments &Command) const {
  if (Opts.Verbose || Opts.DryRun) {
    errs() << "#$";
    for (const std::string &Word : Command)
      sys::printArg(errs() << ' ', Word, /*Quote=*/false);
    errs() << '\n';
  }
  if (Opts.DryRun)
    return 0;
  ErrorOr<std::string> Program = sys::findProgramByName(Command.front());
  if (!Program)
    return createFileError(Command.front(), Program.getError());
  std::string Problem;
  int Status = sys::ExecuteAndWait(*Program, to_vector_of<StringRef>(Command),
                                   std::nullopt, {}, 0, 0, &Problem);
  if (Status < 0)
    return createFileError(Command.front(), createStringError(Problem));
  return Status;
}

Error Workspace::execute(const Arguments &Command) const {
  Expected<int> Status = exitStatusOf(Command);
  if (!Status)
    return Status.takeError();
  return *Status ? make_error<ReportedError>() : Error::success();
}

/// A tool that fails deletes its output, so a second link keeps the old one.
/// The tool must see the real name, from which it derives those of side files.
Error Workspace::produce(Arguments Command, const std::string &Output) const {
  append_values(Command, "-o", Output);
  std::string Earlier = (Output + "." + sys::path::filename(Folder)).str();
  if (Opts.DryRun ||
      sys::fs::get_file_type(Output, /*Follow=*/false) !=
          sys::fs::file_type::regular_file ||
      sys::fs::create_hard_link(Output, Earlier))
    return execute(Command);
  FileRemover Cleanup(Earlier);
  sys::RemoveFileOnSignal(Earlier);
  Error Failure = execute(Command);
  if (Failure)
    std::ignore = sys::fs::rename(Earlier, Output);
  return Failure;
}
