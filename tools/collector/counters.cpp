#include "collector/counters.hpp"

#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <string_view>

#include "collector/log.hpp"
#include "trace/metrics.hpp"

/// CUPTI's parameters, zeroed but for their size.
#define CLIFFLESS_PARAMETERS(Type)              \
  [] {                                          \
    Type parameters{};                          \
    parameters.structSize = Type##_STRUCT_SIZE; \
    return parameters;                          \
  }()

namespace cliffless::collector {

/// What it takes to count on one device. Working it out is slow, so it is kept.
struct Chip {
  std::vector<std::uint8_t> availability;  ///< the host object keeps a pointer to it
  CUpti_Profiler_Host_Object* host = nullptr;
  std::vector<const char*> metrics;
  std::vector<std::uint8_t> config;
};

namespace {

CUpti_Profiler_Host_Object* make_host(CUcontext context, std::uint32_t device,
                                      std::vector<std::uint8_t>& image) {
  auto start = CLIFFLESS_PARAMETERS(CUpti_Profiler_Initialize_Params);
  CLIFFLESS_MUST(cuptiProfilerInitialize, &start);

  auto name = CLIFFLESS_PARAMETERS(CUpti_Device_GetChipName_Params);
  name.deviceIndex = device;
  CLIFFLESS_MUST(cuptiDeviceGetChipName, &name);

  auto available = CLIFFLESS_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params);
  available.ctx = context;
  CLIFFLESS_MUST(cuptiProfilerGetCounterAvailability, &available);
  image.resize(available.counterAvailabilityImageSize);
  available.pCounterAvailabilityImage = image.data();
  CLIFFLESS_MUST(cuptiProfilerGetCounterAvailability, &available);

  auto host = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_Initialize_Params);
  host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  host.pChipName = name.pChipName;
  host.pCounterAvailabilityImage = image.data();
  CLIFFLESS_MUST(cuptiProfilerHostInitialize, &host);
  return host.pHostObject;
}

/// To ask for one that the card lacks would spoil the host object.
std::vector<const char*> available_metrics(CUpti_Profiler_Host_Object* host) {
  std::set<std::string, std::less<>> bases;
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    auto list = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_GetBaseMetrics_Params);
    list.pHostObject = host;
    list.metricType = type;
    CLIFFLESS_MUST(cuptiProfilerHostGetBaseMetrics, &list);
    bases.insert(list.ppMetricNames, list.ppMetricNames + list.numMetrics);
  }
  std::vector<const char*> metrics;
  for (const std::string_view metric : trace::metric::all) {
    if (bases.contains(metric.substr(0, metric.find('.')))) metrics.push_back(metric.data());
  }
  return metrics;
}

Chip make_chip(CUcontext context, std::uint32_t device) {
  Chip chip;
  chip.host = make_host(context, device, chip.availability);
  chip.metrics = available_metrics(chip.host);
  auto add = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params);
  add.pHostObject = chip.host;
  add.ppMetricNames = chip.metrics.data();
  add.numMetrics = chip.metrics.size();
  CLIFFLESS_MUST(cuptiProfilerHostConfigAddMetrics, &add);

  auto size = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params);
  size.pHostObject = chip.host;
  CLIFFLESS_MUST(cuptiProfilerHostGetConfigImageSize, &size);
  chip.config.resize(size.configImageSize);
  auto config = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params);
  config.pHostObject = chip.host;
  config.configImageSize = chip.config.size();
  config.pConfigImage = chip.config.data();
  CLIFFLESS_MUST(cuptiProfilerHostGetConfigImage, &config);
  return chip;
}

Chip& chip_of(CUcontext context, std::uint32_t device) {
  static auto& chips = *new std::map<std::uint32_t, Chip>();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!chips.contains(device)) chips.emplace(device, make_chip(context, device));
  return chips.at(device);
}

std::vector<std::uint8_t> make_data_image(CUpti_RangeProfiler_Object* profiler, Chip& chip) {
  auto size = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params);
  size.pRangeProfilerObject = profiler;
  size.pMetricNames = chip.metrics.data();
  size.numMetrics = chip.metrics.size();
  size.maxNumOfRanges = 1;
  size.maxNumRangeTreeNodes = 1;
  CLIFFLESS_MUST(cuptiRangeProfilerGetCounterDataSize, &size);

  std::vector<std::uint8_t> data(size.counterDataSize);
  auto image = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params);
  image.pRangeProfilerObject = profiler;
  image.counterDataSize = data.size();
  image.pCounterData = data.data();
  CLIFFLESS_MUST(cuptiRangeProfilerCounterDataImageInitialize, &image);
  return data;
}

}  // namespace

void prepare_counters(CUcontext context, std::uint32_t device) { chip_of(context, device); }

CounterSession::CounterSession(CUcontext context, std::uint32_t device)
    : chip_(chip_of(context, device)) {
  auto enable = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_Enable_Params);
  enable.ctx = context;
  CLIFFLESS_MUST(cuptiRangeProfilerEnable, &enable);
  profiler_.reset(enable.pRangeProfilerObject);
  data_ = make_data_image(profiler_.get(), chip_);

  auto config = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params);
  config.pRangeProfilerObject = profiler_.get();
  config.configSize = chip_.config.size();
  config.pConfig = chip_.config.data();
  config.counterDataImageSize = data_.size();
  config.pCounterDataImage = data_.data();
  config.range = CUPTI_AutoRange;
  config.replayMode = CUPTI_KernelReplay;
  config.maxRangesPerPass = 1;
  config.numNestingLevels = 1;
  config.minNestingLevel = 1;
  config.targetNestingLevel = 1;
  CLIFFLESS_MUST(cuptiRangeProfilerSetConfig, &config);

  auto start = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_Start_Params);
  start.pRangeProfilerObject = profiler_.get();
  CLIFFLESS_MUST(cuptiRangeProfilerStart, &start);
  is_running_ = true;
}

CounterSession::~CounterSession() {
  guarded("The counters could not be stopped", [this] { stop(); });
}

void CounterSession::stop() {
  if (!std::exchange(is_running_, false)) return;
  auto stop = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_Stop_Params);
  stop.pRangeProfilerObject = profiler_.get();
  CLIFFLESS_MUST(cuptiRangeProfilerStop, &stop);
}

std::vector<std::pair<const char*, double>> CounterSession::finish() {
  stop();
  auto decode = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params);
  decode.pRangeProfilerObject = profiler_.get();
  CLIFFLESS_MUST(cuptiRangeProfilerDecodeData, &decode);

  auto info = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  CLIFFLESS_MUST(cuptiRangeProfilerGetCounterDataInfo, &info);
  if (info.numTotalRanges == 0) throw std::runtime_error("the profiler did not see their launch");

  std::vector<double> values(chip_.metrics.size());
  auto evaluate = CLIFFLESS_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
  evaluate.pHostObject = chip_.host;
  evaluate.pCounterDataImage = data_.data();
  evaluate.counterDataImageSize = data_.size();
  evaluate.ppMetricNames = chip_.metrics.data();
  evaluate.numMetrics = chip_.metrics.size();
  evaluate.pMetricValues = values.data();
  CLIFFLESS_MUST(cuptiProfilerHostEvaluateToGpuValues, &evaluate);

  std::vector<std::pair<const char*, double>> counts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) counts.emplace_back(chip_.metrics[i], values[i]);
  }
  return counts;
}

void CounterSession::Disable::operator()(CUpti_RangeProfiler_Object* profiler) const {
  guarded("The counters could not be stopped", [profiler] {
    auto disable = CLIFFLESS_PARAMETERS(CUpti_RangeProfiler_Disable_Params);
    disable.pRangeProfilerObject = profiler;
    CLIFFLESS_MUST(cuptiRangeProfilerDisable, &disable);
  });
}

std::string why_no_counters(const std::exception& error) {
  const auto* failure = dynamic_cast<const CuptiError*>(&error);
  if (failure != nullptr && failure->result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    return "Counters are denied on this machine, so their findings are missing. They need root "
           "(in a container, CAP_SYS_ADMIN), or the driver's "
           "NVreg_RestrictProfilingToAdminUsers=0.";
  }
  return std::string("Counters could not be read, so their findings are missing: ") + error.what() +
         '.';
}

}  // namespace cliffless::collector
