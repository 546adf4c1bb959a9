#include "tuning/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include "gemm/algorithm.hpp"
#include "support/fail.hpp"

namespace cliffless::plan {
namespace {

constexpr std::string_view heading = "cliffless profile ";
constexpr int version = 1;

/// A line, from which words are taken in turn.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  std::string_view until(char end = ' ') {
    const std::size_t length = std::min(rest_.find(end), rest_.size());
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(std::min(length + 1, rest_.size()));
    return word;
  }

  std::string_view rest() { return until('\n'); }

  template <class Number>
  Number number(char end = ' ') {
    const std::string_view word = until(end);
    Number value{};
    const auto [last, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || last != word.data() + word.size())
      refuse("'{}' is no number", word);
    return value;
  }

  /// Not negative, and not NaN.
  double amount() {
    const auto value = number<double>();
    if (std::isnan(value) || value < 0) refuse("{} is no amount", value);
    return value;
  }

  double finite_amount() {
    const double value = amount();
    if (value > 1e30) refuse("{} is too large", value);
    return value;
  }

  /// A factor's may be negative.
  double weight() {
    const auto value = number<double>();
    if (std::isnan(value) || std::abs(value) > 1e9) refuse("{} is no weight", value);
    return value;
  }

  int algorithm(char end = ' ') {
    const std::string_view name = until(end);
    const auto index = algorithm_named(name);
    if (!index) refuse("there is no algorithm '{}'", name);
    return *index;
  }

  Candidate candidate() {
    const Candidate found{algorithm(':'), number<int>()};
    const Algorithm& named = *algorithms()[found.algorithm];
    if (found.configuration < 0 || found.configuration >= named.configurations)
      refuse("{} has no configuration {}", named.name, found.configuration);
    return found;
  }

  Form form() {
    const std::string_view name = until();
    const auto* found = std::ranges::find(form_names, name);
    if (found == form_names.end()) refuse("there is no form '{}'", name);
    return all_forms[found - form_names.begin()];
  }

 private:
  std::string_view rest_;
};

void read_model_line(std::string_view keyword, Words& words, Model& model) {
  const std::size_t term = model.terms.size();
  if (keyword == "term" && term == max_terms) refuse("a model has too many terms");
  for (Fit& fit : model.families) {
    const auto value =
        static_cast<float>(keyword == "term" ? words.weight() : words.finite_amount());
    if (keyword == "cases") fit.cases = static_cast<int>(std::min(value, 1e9F));
    if (keyword == "margin") fit.margin = value;
    if (keyword == "term") fit.microseconds[term] = value;
  }
  if (keyword == "term") model.terms.emplace_back(words.rest());
}

void read_call(Words& words, Profile& profile) {
  ProblemKey key{};
  for (std::int64_t& word : key) word = words.number<std::int64_t>();
  MeasuredCall& call = profile.calls[key] = {words.amount(), {}};
  while (!words.is_done())
    call.best.push_back({words.form(), words.candidate(), words.finite_amount()});
}

void read_line(Words words, Profile& profile, Model*& model) {
  const std::string_view keyword = words.until();
  if (keyword == "release") {
    profile.release = words.rest();
  } else if (keyword == "card") {
    profile.card = words.rest();
  } else if (keyword == "rates") {
    profile.rates = {words.finite_amount(), words.finite_amount(), words.finite_amount(),
                     words.finite_amount()};
  } else if (keyword == "model") {
    const int index = words.algorithm();
    for (std::size_t i = profile.models.size(); i < algorithms().size(); ++i)
      profile.models.push_back({{}, std::vector<Fit>(algorithms()[i]->families)});
    model = &profile.models[index];
  } else if (model != nullptr && (keyword == "cases" || keyword == "margin" || keyword == "term")) {
    read_model_line(keyword, words, *model);
  } else if (keyword == "shortlist") {
    std::vector<Candidate>& list = profile.shortlists[words.number<int>()];
    while (!words.is_done()) list.push_back(words.candidate());
  } else if (keyword == "linalg") {
    linalg::Configuration& configuration = profile.linalg[words.number<int>()];
    for (int& digit : configuration.digits) digit = words.number<int>();
    if (!configuration.is_valid())
      refuse("linalg has no configuration {}", fmt::join(configuration.digits, " "));
  } else if (keyword == "call") {
    read_call(words, profile);
  } else {
    refuse("no line begins with '{}'", keyword);
  }
}

/// How many of the bounds a value is past.
int bucket(double value, std::initializer_list<double> bounds) {
  return static_cast<int>(
      std::ranges::count_if(bounds, [value](double bound) { return value > bound; }));
}

}  // namespace

int class_of(const GemmProblem& x, const Card& card) {
  const auto side = [](double length) { return bucket(length, {1, 8, 32, 64, 512}); };
  const double bytes_each = Sizes(x).moved_bytes / card.multiprocessors;
  const bool has_vector = std::min(x.m, x.n) == 1;
  const bool follows_k = x.m >= x.n ? lies_by_rows(x.a) : !lies_by_rows(x.b);
  // The quickest 16-bit tiles need such sides, which are rare by chance and common in programs.
  const bool is_round = is_16_bit(x.type) && (x.m | x.n | x.k) % 8 == 0;
  // In decimal digits, so that it can be read.
  int digits = 0;
  for (const int digit : {size_of(real_of(x.type)) + int{is_complex(x.type)}, side(x.m), side(x.n),
                          side(x.k), bucket(bytes_each, {16 << 10, 256 << 10}),
                          bucket(1.0 * x.batch.total, {1.0 * card.multiprocessors}),
                          is_round ? 2 : int{has_vector && follows_k}})
    digits = 10 * digits + digit;
  return digits;
}

std::span<const Candidate> shortlist_for(const Profile& profile, int problem_class) {
  const auto& lists = profile.shortlists;
  if (const auto own = lists.find(problem_class); own != lists.end()) return own->second;
  const auto distance = [problem_class](const auto& entry) {
    int sum = 0;
    for (int x = entry.first, y = problem_class; y > 0; x /= 10, y /= 10)
      sum += std::abs(x % 10 - y % 10);
    return sum;
  };
  const int of_type = problem_class / 1'000'000 * 1'000'000;
  const std::ranges::subrange alike(lists.lower_bound(of_type),
                                    lists.lower_bound(of_type + 1'000'000));
  if (alike.empty()) return {};
  return std::ranges::min_element(alike, {}, distance)->second;
}

std::uint64_t checksum_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string to_text(const Profile& profile) {
  std::string text;
  const auto put = [&]<class... Values>(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
  };
  const auto put_candidate = [&](Candidate x) {
    put(" {}:{}", algorithms()[x.algorithm]->name, x.configuration);
  };
  const Rates& rates = profile.rates;
  put("{}{}\nrelease {}\ncard {}\nrates {:.4g} {:.4g} {:.4g} {:.4g}\n", heading, version,
      profile.release, profile.card, rates.bytes_per_microsecond, rates.cycles_per_microsecond,
      rates.f32_fmas, rates.f64_fmas);
  for (std::size_t i = 0; i < profile.models.size(); ++i) {
    const Model& model = profile.models[i];
    put("model {}\ncases", algorithms()[i]->name);
    for (const Fit& fit : model.families) put(" {}", fit.cases);
    if (algorithms()[i] == &cublas_algorithm) {
      put("\nmargin");
      for (const Fit& fit : model.families) put(" {:.3g}", fit.margin);
    }
    for (std::size_t term = 0; term < model.terms.size(); ++term) {
      put("\nterm");
      for (const Fit& fit : model.families) put(" {:.3g}", fit.microseconds[term]);
      put(" {}", model.terms[term]);
    }
    put("\n");
  }
  for (const auto& [digits, list] : profile.shortlists) {
    put("shortlist {}", digits);
    std::ranges::for_each(list, put_candidate);
    put("\n");
  }
  for (const auto& [digits, configuration] : profile.linalg)
    put("linalg {} {}\n", digits, fmt::join(configuration.digits, " "));
  for (const auto& [key, call] : profile.calls) {
    put("call {} {:.4g}", fmt::join(key, " "), call.cublas_microseconds);
    for (const Timed& timed : call.best) {
      put(" {}", form_names.at(static_cast<int>(timed.form)));
      put_candidate(timed.candidate);
      put(" {:.4g}", timed.microseconds);
    }
    put("\n");
  }
  const std::uint64_t checksum = checksum_of(text);
  put("checksum {}\n", checksum);
  return text;
}

bool looks_like_profile(std::string_view text) { return text.starts_with(heading); }

Profile parse_profile(std::string_view text) {
  if (!looks_like_profile(text)) refuse("it is no profile");
  Words lines(text);
  if (const std::string_view found = Words(lines.rest()).until('\r').substr(heading.size());
      found != std::to_string(version))
    refuse("its format has the version {:.20}, and this release reads {}", found, version);
  const std::size_t end = text.rfind("\nchecksum ") + 1;
  if (text.substr(end) != fmt::format("checksum {}\n", checksum_of(text.substr(0, end))))
    refuse("it is damaged: its checksum does not match");
  Profile profile;
  Model* model = nullptr;
  for (auto line = lines.rest(); !line.starts_with("checksum "); line = lines.rest())
    read_line(Words(line), profile, model);
  const Rates& rates = profile.rates;
  if (!profile.models.empty() &&
      std::min({rates.bytes_per_microsecond, rates.cycles_per_microsecond, rates.f64_fmas}) <= 0)
    refuse("it has models, but no rates");
  return profile;
}

}  // namespace cliffless::plan
