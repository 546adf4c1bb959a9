// Least squares in the logarithms of times and of weights, by Levenberg and Marquardt's method.
#include "tuning/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace cliffless::plan {
namespace {

/// An error in the order of one problem's plans counts so much more than one that they share.
constexpr double emphasis_on_order = 6;

/// Of the prior, where an observation's is up to 1.
constexpr double prior_weight = 0.02;

/// Factors are held to 1, and harder, since they say nothing that holds beyond what was seen.
constexpr double factor_prior_weight = 1.5;

using Vector = std::array<double, max_terms>;
using Matrix = std::array<Vector, max_terms>;

/// By Cholesky's method, from the lower triangle.
Vector solve(Matrix a, Vector x, int size) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double rest =
          a[i][j] - std::inner_product(a[i].begin(), a[i].begin() + j, a[j].begin(), 0.0);
      a[i][j] = i == j ? std::sqrt(rest) : rest / a[j][j];
    }
    x[i] = (x[i] - std::inner_product(a[i].begin(), a[i].begin() + i, x.begin(), 0.0)) / a[i][i];
  }
  for (int i = size - 1; i >= 0; --i) {
    for (int j = i + 1; j < size; ++j) x[i] -= a[j][i] * x[j];
    x[i] /= a[i][i];
  }
  return x;
}

/// The loss near a point.
struct Quadratic {
  double value = 0;
  Vector slope{};
  Matrix curvature{};

  void add(double weight, double error, const Vector& gradient, int size) {
    value += weight * error * error;
    for (int i = 0; i < size; ++i) {
      const double scaled = weight * gradient[i];
      slope[i] += scaled * error;
      for (int j = 0; j <= i; ++j) curvature[i][j] += scaled * gradient[j];
    }
  }
};

class Fitter {
 public:
  Fitter(std::span<const Observation> observations, std::span<const Resource> resources,
         const Fit& prior)
      : observations_(observations),
        resources_(resources),
        size_(static_cast<int>(resources.size())),
        prior_(prior) {
    // A weight of nothing could never grow, so each term starts with a small share of some times.
    for (int i = 0; i < size_; ++i) {
      if (is_factor(i)) continue;
      std::vector<double> rates;
      for (const Observation& x : observations_) {
        const Timing& first = x.timings[0];
        if (first.counts[i] > 0) rates.push_back(first.microseconds / first.counts[i]);
      }
      std::ranges::sort(rates);
      const double least = rates.empty() ? 0 : 0.02 * rates[rates.size() / 20];
      anchor_[i] = weights_[i] = std::max<double>(prior.microseconds[i], least);
    }
  }

  Fit run() {
    for (int round = 0; round < 3; ++round) {
      weigh_timings();
      descend();
    }
    Fit fit{.cases = static_cast<int>(observations_.size())};
    std::ranges::copy(weights_, fit.microseconds.begin());
    return fit;
  }

 private:
  [[nodiscard]] bool is_factor(int term) const { return resources_[term] == Resource::factor; }

  /// `gradient` is of the estimate's logarithm, by those of the weights.
  double estimate_of(const Timing& timing, const Vector& weights,
                     Vector* gradient = nullptr) const {
    ResourceTimes times{};
    for (int i = 0; i < size_; ++i)
      times[static_cast<int>(resources_[i])] += timing.counts[i] * weights[i];
    const double total = total_of(times);
    const double scale = std::exp(times.back()), side_by_side = total / scale - times[0];
    for (int i = 0; gradient != nullptr && i < size_; ++i) {
      const double part = timing.counts[i] * weights[i];
      const bool adds_whole = resources_[i] == Resource::all || part == 0;
      const double share = adds_whole ? 1 : times[static_cast<int>(resources_[i])] / side_by_side;
      (*gradient)[i] = is_factor(i) ? timing.counts[i] : part * scale / total * share;
    }
    return total;
  }

  /// The plans and algorithms that matter are those that are quick, or look it. Wild errors count
  /// for less.
  void weigh_timings() {
    shares_.clear();
    importances_.clear();
    for (const Observation& x : observations_) {
      const auto estimate = [&](const Timing& timing) { return estimate_of(timing, weights_); };
      const Timing& quickest = *std::ranges::min_element(x.timings, {}, &Timing::microseconds);
      const double least_estimate = estimate(*std::ranges::min_element(x.timings, {}, estimate));
      const std::size_t first = shares_.size();
      double sum = 0;
      for (const Timing& timing : x.timings) {
        const double merit = std::max<double>(quickest.microseconds / timing.microseconds,
                                              least_estimate / estimate(timing));
        sum += shares_.emplace_back(std::pow(merit, 4));
      }
      for (double& share : std::span(shares_).subspan(first)) share /= sum;
      const double error = std::log(estimate(quickest) / quickest.microseconds);
      const double lag =
          std::min<double>(quickest.microseconds, least_estimate) / x.best_microseconds;
      importances_.push_back(std::clamp(std::pow(1.4 / lag, 3), 0.05, 1.0) /
                             std::hypot(1, error / 0.25));
    }
  }

  [[nodiscard]] Quadratic loss_at(const Vector& weights) const {
    Quadratic loss;
    auto share = shares_.begin();
    auto importance = importances_.begin();
    for (const Observation& x : observations_) {
      double mean_error = 0;
      Vector gradient{}, mean_gradient{};
      for (const Timing& timing : x.timings) {
        const double error =
            std::log(estimate_of(timing, weights, &gradient) / timing.microseconds);
        loss.add(*importance * *share * emphasis_on_order, error, gradient, size_);
        mean_error += *share * error;
        for (int i = 0; i < size_; ++i) mean_gradient[i] += *share * gradient[i];
        ++share;
      }
      loss.add(*importance++ * (1 - emphasis_on_order), mean_error, mean_gradient, size_);
    }
    for (int i = 0; i < size_; ++i) {
      const double weight = is_factor(i) ? factor_prior_weight : prior_weight;
      double error = weights[i];
      if (!is_factor(i)) error = anchor_[i] > 0 ? std::log(weights[i] / anchor_[i]) : 0;
      loss.value += weight * error * error;
      loss.slope[i] += weight * error;
      loss.curvature[i][i] += weight;
    }
    return loss;
  }

  void descend() {
    Quadratic here = loss_at(weights_);
    double damping = 1e-3 * observations_.size();
    for (int step = 0; step < 14; ++step) {
      Matrix damped = here.curvature;
      for (int i = 0; i < size_; ++i) damped[i][i] += damping;
      const Vector change = solve(damped, here.slope, size_);
      Vector trial = weights_;
      for (int i = 0; i < size_; ++i) {
        const double limited = std::clamp(change[i], -1.5, 1.5);
        trial[i] = is_factor(i) ? trial[i] - limited : trial[i] * std::exp(-limited);
      }
      const Quadratic there = loss_at(trial);
      const bool is_better = there.value < here.value;
      damping *= is_better ? 0.25 : 8;
      if (!is_better) continue;
      here = there;
      weights_ = trial;
    }
  }

  std::span<const Observation> observations_;
  std::span<const Resource> resources_;
  int size_;
  const Fit& prior_;
  Vector anchor_{}, weights_{};
  std::vector<double> shares_;       ///< of each timing, in its observation
  std::vector<double> importances_;  ///< of each observation
};

}  // namespace

Fit fit_family(std::span<const Observation> observations, std::span<const Resource> resources,
               const Fit& prior) {
  if (observations.empty()) return {prior.microseconds, prior.margin, 0};
  return Fitter(observations, resources, prior).run();
}

}  // namespace cliffless::plan
