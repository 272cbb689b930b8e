// The table from which curand_discrete draws a Poisson distribution: Marsaglia,
// Tsang and Wang's square histogram.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_LIBRARIES_CURAND_HISTOGRAM_H
#define FORGE_LIBRARIES_CURAND_HISTOGRAM_H

#include <curand.h>
#include <vector>

namespace forge::curand {

class PoissonHistogram {
public:
  explicit PoissonHistogram(double Lambda);

  size_t bytes() const;
  /// Writes a curandDiscreteDistribution_st, and all that it points to, as they
  /// must be once they have been copied to \p Home.
  void write(char *Bytes, char *Home) const;

private:
  double Lambda;
  unsigned First = 0;
  /// A uniform u in column j gives j if it is below Limits[j], else Aliases[j].
  std::vector<double> Limits;
  std::vector<unsigned> Aliases;
};

} // namespace forge::curand

#endif
