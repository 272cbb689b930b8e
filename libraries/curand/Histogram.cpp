// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "libraries/curand/Histogram.h"
#include <cmath>
#include <cstring>
#include <curand_discrete.h>
#include <curand_globals.h>
#include <deque>

using namespace forge::curand;

namespace {

struct Header {
  curandDiscreteDistribution_st Distribution;
  curandDistributionM2Shift_st Shifted;
  curandHistogramM2_st Columns;
};

} // namespace

PoissonHistogram::PoissonHistogram(double Lambda) : Lambda(Lambda) {
  if (Lambda >= MIN_GAUSS_LAMBDA)
    return;
  // Every value whose probability is not 0 as a double has a column.
  constexpr double LogOfLeast = -745.13;
  std::vector<double> Mass;
  double Log = -Lambda;
  for (unsigned K = 0; K < Lambda || Log > LogOfLeast;
       Log += std::log(Lambda / ++K))
    if (Log > LogOfLeast)
      Mass.push_back(std::exp(Log));
    else
      First = K + 1;

  // The last tall column fills the first short one. Of the orders in which they
  // could, this one gives the values that NVIDIA publishes.
  double Height = 1.0 / Mass.size();
  std::deque<unsigned> Short, Tall;
  for (unsigned J = 0; J < Mass.size(); ++J) {
    (Mass[J] < Height ? Short : Tall).push_back(J);
    Limits.push_back((J + 1) * Height);
    Aliases.push_back(J);
  }
  while (!Short.empty() && !Tall.empty()) {
    unsigned Taker = Short.front(), Giver = Tall.back();
    Short.pop_front();
    Limits[Taker] = Taker * Height + Mass[Taker];
    Aliases[Taker] = Giver;
    Mass[Giver] -= Height - Mass[Taker];
    if (Mass[Giver] < Height) {
      Tall.pop_back();
      Short.push_front(Giver);
    }
  }
  // A uniform value can be 1, which is past the last column.
  Limits.push_back(0);
  Aliases.push_back(Aliases.back());
}

size_t PoissonHistogram::bytes() const {
  return sizeof(Header) + Limits.size() * (sizeof(double) + sizeof(unsigned));
}

void PoissonHistogram::write(char *Bytes, char *Home) const {
  auto *There = reinterpret_cast<Header *>(Home);
  auto *V = reinterpret_cast<double *>(There + 1);
  Header Here = {
      {.M2 = &There->Shifted,
       .stddev = std::sqrt(Lambda),
       .mean = Lambda,
       .method = Limits.empty() ? CURAND_DISCRETE_GAUSS : CURAND_M2},
      {.histogram = &There->Columns,
       .shift = First,
       .length = unsigned(Limits.size() - 1)},
      {.V = V, .K = reinterpret_cast<unsigned *>(V + Limits.size())}};
  std::memcpy(Bytes, &Here, sizeof(Here));
  double *End = std::copy(Limits.begin(), Limits.end(),
                          reinterpret_cast<double *>(Bytes + sizeof(Here)));
  std::copy(Aliases.begin(), Aliases.end(), reinterpret_cast<unsigned *>(End));
}
