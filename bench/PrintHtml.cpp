// Prints tables, and bar charts of their ratios, as one HTML page.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Tables.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::bench {

constexpr StringLiteral Head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>forge-bench</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.2rem 0 .2rem; font-size: 1.2rem }
p { margin: 0 0 .8rem; color: #55606e }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums;
        font-size: 14px }
th, td { padding: .2rem .55rem; text-align: right;
         border-bottom: 1px solid #e3e7ec }
td { white-space: nowrap }
tr:hover td { background: #f3f5f8 }
.word { text-align: left }
.over { color: #b3261e; font-weight: 600 }
svg { display: block; width: 100%; min-width: 48rem; margin-bottom: 1rem;
      font-size: 12px; fill: #1c2430 }
</style>
<h1>Forge against native HIP</h1>
<p>A figure in red misses its target.</p>
)";

/// Okabe and Ito's, which people with any colour vision can tell apart.
constexpr StringLiteral Colours[] = {"#0072b2", "#56b4e9", "#009e73", "#e69f00",
                                     "#d55e00", "#cc79a7", "#555555"};

static std::string escape(StringRef Text) {
  std::string Escaped;
  raw_string_ostream Stream(Escaped);
  printHTMLEscaped(Text, Stream);
  return Escaped;
}

static double numberIn(StringRef Cell) {
  double Value = 0;
  return Cell.getAsDouble(Value) ? 0 : Value;
}

/// A group of bars for each row, with a bar for each column.
static void printPlot(const Table &T, raw_ostream &OS) {
  constexpr double Left = 40, Right = 1190, Top = 34, Bottom = 270;
  double Largest = 1;
  for (double Limit : make_second_range(T.Limits))
    Largest = std::max(Largest, Limit);
  for (const auto &Row : T.Rows)
    for (StringRef Cell : drop_begin(Row))
      Largest = std::max(Largest, numberIn(Cell));
  double Tick = std::ceil(Largest / 3) / 2;
  auto Y = [&](double Ratio) {
    return Bottom - (Bottom - Top) * Ratio / (Largest * 1.05);
  };
  auto Rule = [&](double Ratio, StringRef Style) {
    OS << formatv(R"(<path d="M{0} {1}H{2}" {3}/>)", Left, Y(Ratio), Right,
                  Style);
  };
  auto Label = [&](double X, double Y, StringRef Anchor, StringRef Text) {
    OS << formatv(R"(<text x="{}" y="{}" text-anchor="{}">{}</text>)", X, Y,
                  Anchor, escape(Text));
  };
  auto Colour = [](size_t Column) {
    return Colours[Column % std::size(Colours)];
  };

  OS << formatv(R"(<svg viewBox="0 0 1200 296" role="img" aria-label="{}">)",
                escape(T.Title));
  for (unsigned I = 0; I * Tick <= Largest * 1.05; ++I) {
    Rule(I * Tick, R"(stroke="#e3e7ec")");
    Label(Left - 6, Y(I * Tick) + 4, "end", formatv("{:f1}", I * Tick).str());
  }
  for (auto [Column, Name] : enumerate(drop_begin(T.Header))) {
    OS << formatv(R"(<rect x="{}" y="6" width="12" height="12" fill="{}"/>)",
                  Left + Column * 84, Colour(Column));
    Label(Left + Column * 84 + 16, 16, "start", Name);
  }
  Label(Right, 16, "end", "solid line: equal cost; dashed line: target");

  double Group = (Right - Left) / T.Rows.size();
  double Bar = std::min(Group * 0.8 / (T.Header.size() - 1), 40.0);
  for (auto [Index, Row] : enumerate(T.Rows)) {
    double Middle = Left + Group * (Index + 0.5);
    Label(Middle, Bottom + 18, "middle", Row[0]);
    for (auto [Column, Cell] : enumerate(drop_begin(Row)))
      OS << formatv(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}">)"
                    "<title>{}: {}</title></rect>\n",
                    Middle + Bar * (Column - (Row.size() - 1) / 2.0),
                    Y(numberIn(Cell)), Bar * 0.9, Bottom - Y(numberIn(Cell)),
                    Colour(Column), escape(T.Header[Column + 1]), escape(Cell));
  }
  Rule(1, R"(stroke="#1c2430")");
  for (auto [Row, Limit] : T.Limits)
    OS << formatv(R"(<path d="M{} {}h{}" stroke="#b3261e" stroke-width="1.5" )"
                  R"(stroke-dasharray="6 4"/>)",
                  Left + Group * (Row + 0.05), Y(Limit), Group * 0.9);
  OS << "</svg>\n";
}

static void printRow(const Table &T, ArrayRef<std::string> Cells, StringRef Tag,
                     double Limit, raw_ostream &OS) {
  OS << "<tr>";
  for (auto [Index, Cell] : enumerate(Cells)) {
    StringRef Class;
    if (Index < T.WordColumns)
      Class = R"( class="word")";
    else if (numberIn(Cell) > Limit)
      Class = R"( class="over")";
    OS << formatv("<{0}{1}>{2}</{0}>", Tag, Class, escape(Cell));
  }
  OS << "</tr>\n";
}

void printHtml(ArrayRef<Table> Tables, raw_ostream &OS) {
  OS << Head;
  auto SummariesFirst = to_vector_of<const Table *>(make_pointer_range(Tables));
  std::ranges::stable_sort(SummariesFirst, {}, &Table::IsDetail);
  for (const Table &T : make_pointee_range(SummariesFirst)) {
    OS << formatv("<section>\n<h2>{}</h2>\n<p>{}</p>\n", escape(T.Title),
                  escape(T.Note));
    if (T.IsPlotted)
      printPlot(T, OS);
    OS << "<table>\n";
    printRow(T, T.Header, "th", INFINITY, OS);
    for (auto [Index, Row] : enumerate(T.Rows))
      printRow(T, Row, "td",
               T.Limits.contains(Index) ? T.Limits.at(Index) : INFINITY, OS);
    OS << "</table>\n</section>\n";
  }
  OS << "</html>\n";
}

} // namespace forge::bench
