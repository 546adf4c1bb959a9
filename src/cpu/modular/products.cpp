#include <utility>

#include "cpu/modular/openssl.hpp"
#include "cpu/modular/short_ring.hpp"
#include "cpu/modular/steps.hpp"
#include "modular/jobs.hpp"

namespace cliffless::cpu {

void run_pieces(const ModularProblem& step, int threads) {
  constexpr int window = modular::widest_bucket_window;
  const int limbs = step.modulus.limbs;
  const double products = static_cast<double>(step.terms.segments.terms) / step.count *
                          (step.terms.has_exponents ? 8.0 * step.b.limbs : 1);
  const Runs runs(step.count, (products + 1) * (50 + limbs * limbs), threads);
  if (limbs <= most_short_factor_limbs) {
    return runs.share([&](const auto& for_each_run) {
      with_short_ring<most_short_factor_limbs>(limbs, window, [&](auto& ring) {
        for_each_run([&](std::int64_t first, std::int64_t end) {
          // The moduli and the offsets have been checked.
          modular::compute_pieces(ring, step, window,
                                  {static_cast<unsigned>(first), static_cast<unsigned>(end), 1},
                                  [](std::int64_t) {});
        });
      });
    });
  }
  runs.share_items([&](const auto& for_each_item) {
    OpensslArithmetic openssl;
    const modular::Limb* modulus = nullptr;
    for_each_item([&](std::int64_t item) {
      const modular::PieceTerms terms(step, item);
      if (terms.segment() < 0) return;
      const Limbs own = number_at(step.modulus, terms.segment());
      if (std::exchange(modulus, own.data()) != own.data()) openssl.set_modulus(own);
      openssl.multiply(terms, number_at(step.result, item));
    });
  });
}

}  // namespace cliffless::cpu
