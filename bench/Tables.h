// Turns a run's JSON into the tables that every kind of report shows.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BENCH_TABLES_H
#define FORGE_BENCH_TABLES_H

#include "llvm/Support/JSON.h"
#include <map>

namespace forge::bench {

struct Table {
  std::string Title;
  /// What the figures are, and how they were had.
  std::string Note;
  std::vector<std::string> Header;
  std::vector<std::vector<std::string>> Rows;
  /// So many columns hold words, and the rest numbers.
  unsigned WordColumns = 1;
  /// Shown only in the HTML report, or when asked for.
  bool IsDetail = false;
  /// The numbers are ratios, to be shown as bars too.
  bool IsPlotted = false;
  /// By row, what its numbers should not exceed.
  std::map<size_t, double> Limits;
};

/// Pairs that are reported together, and their targets for Forge's cost over
/// the native port's.
struct Group {
  llvm::StringLiteral Key, Title;
  double MeanTarget, WorstTarget;
};
constexpr Group TensorCore{"tensor-core", "tensor-core kernels", 1.05, 1.25};
constexpr Group BeyondLds{
    "beyond-lds", "tensor-core kernels whose tiles exceed the LDS", 2, 2};
constexpr Group SparseOrNarrow{"sparse-or-narrow", "sparse and FP4 kernels",
                               1.25, 1.25};
constexpr Group Ordinary{"ordinary", "ordinary kernels", 1, 1.1};

std::vector<Table> makeTables(const llvm::json::Object &Run);

void printText(llvm::ArrayRef<Table> Tables, llvm::raw_ostream &OS);
void printMarkdown(llvm::ArrayRef<Table> Tables, llvm::raw_ostream &OS);
/// One page that needs no other file, and has no script.
void printHtml(llvm::ArrayRef<Table> Tables, llvm::raw_ostream &OS);

} // namespace forge::bench

#endif
