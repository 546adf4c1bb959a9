#include "explain/source.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "binary/names.hpp"

namespace cliffless::explain {
namespace {

using binary::SourceLine;
using Texts = std::map<SourceLine, std::string>;

/// By NVIDIA's names. A wait for a load shows where its value is first needed.
constexpr auto reasons = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"long_scoreboard", "waiting for a load from global or local memory"},
    {"short_scoreboard", "waiting for shared memory or a special function"},
    {"lg_throttle", "queueing for global or local memory"},
    {"mio_throttle", "queueing for shared memory or a special function"},
    {"tex_throttle", "queueing for the texture or f64 unit"},
    {"math_pipe_throttle", "queueing for an arithmetic pipe"},
    {"barrier", "waiting at a barrier"},
    {"membar", "waiting at a memory fence"},
    {"wait", "waiting for an earlier result"},
    {"branch_resolving", "waiting for a branch"},
    {"no_instructions", "waiting for instructions"},
    {"imc_miss", "waiting for constant memory"},
    {"drain", "waiting for their last stores"},
    {"gmma", "waiting for the tensor cores"},
    {"sleeping", "asleep"},
    {"selected", "running"},
    {"not_selected", "ready, behind other warps"},
});

std::string_view in_words(std::string_view reason) {
  const auto* found = std::ranges::find(reasons, reason, [](const auto& x) { return x.first; });
  return found != reasons.end() ? found->second : "waiting for another reason";
}

findings::Line line_at(const SourceLine& source, const Texts& texts) {
  const auto text = texts.find(source);
  return {binary::printable(source.file), source.line,
          text != texts.end() ? binary::printable(text->second) : ""};
}

struct Tally {
  unsigned uses = 0;
  double samples = 0;
  const trace::LineSamples* commonest = nullptr;
};

KernelSource annotate(std::map<SourceLine, Tally> tallies, const Texts& texts) {
  double samples = 0;
  for (const auto& [source, tally] : tallies) samples += tally.samples;
  tallies.erase(SourceLine());
  KernelSource kernel{{}, samples > 0};
  for (auto entry = tallies.begin(); entry != tallies.end(); ++entry) {
    const auto& [source, tally] = *entry;
    kernel.lines.push_back({line_at(source, texts), tally.uses,
                            samples > 0 ? tally.samples / samples : 0,
                            tally.commonest != nullptr ? in_words(tally.commonest->reason) : ""});
    const auto next = std::next(entry);
    if (next == tallies.end() || next->first.file != source.file ||
        next->first.line - source.line > trace::SourceText::longest_gap)
      continue;
    for (auto text = texts.upper_bound(source); text != texts.end() && text->first < next->first;
         ++text)
      kernel.lines.push_back({line_at(text->first, texts)});
  }
  return kernel;
}

std::vector<AnnotatedLine> hottest(std::vector<AnnotatedLine> lines, std::size_t most) {
  std::ranges::stable_sort(lines, std::greater(), &AnnotatedLine::share);
  lines.resize(std::min(lines.size(), most));
  return lines;
}

}  // namespace

std::vector<AnnotatedLine> KernelSource::hot_spots(std::size_t most) const {
  std::vector<AnnotatedLine> hot = hottest(lines, most);
  std::erase_if(hot, [](const AnnotatedLine& line) { return line.share < 0.05; });
  return hot;
}

std::vector<findings::Line> KernelSource::lines_with(unsigned use) const {
  std::vector<AnnotatedLine> using_it = lines;
  std::erase_if(using_it, [use](const AnnotatedLine& line) { return (line.uses & use) == 0; });
  std::vector<findings::Line> found;
  for (AnnotatedLine& line : hottest(std::move(using_it), 3))
    found.push_back(std::move(line.source));
  return found;
}

Sources::Sources(const trace::Process& process) {
  Texts texts;
  for (const auto& x : process.all<trace::SourceText>()) texts[x.source] = x.text;
  for (const auto& site : process.all<trace::Site>()) {
    sites_[site.id] = site.source.line > 0
                          ? line_at(site.source, texts)
                          : findings::Line{"", 0, binary::printable(site.function)};
  }
  std::map<std::uint32_t, std::map<SourceLine, Tally>> tallies;
  for (const auto& x : process.all<trace::KernelLine>())
    tallies[x.symbol][x.code.source].uses = x.code.uses;
  for (const auto& x : process.all<trace::LineSamples>()) {
    Tally& tally = tallies[x.symbol][x.source];
    tally.samples += static_cast<double>(x.count);
    if (tally.commonest == nullptr || x.count > tally.commonest->count) tally.commonest = &x;
  }
  for (auto& [symbol, lines] : tallies)
    kernels_[symbol] = std::make_shared<KernelSource>(annotate(std::move(lines), texts));
}

std::shared_ptr<const KernelSource> Sources::of_kernel(std::uint32_t symbol) const {
  return kernels_.contains(symbol) ? kernels_.at(symbol) : nullptr;
}

std::vector<findings::Line> Sources::of_site(trace::SiteId site) const {
  return sites_.contains(site) ? std::vector{sites_.at(site)} : std::vector<findings::Line>();
}

}  // namespace cliffless::explain
