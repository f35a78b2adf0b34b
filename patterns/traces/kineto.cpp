#include <array>
#include <istream>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "patterns/traces/formats.hpp"
#include "patterns/traces/gpu_timeline.hpp"

namespace crosstalk {
namespace {

struct ElementType {
  std::string_view name;
  Bytes size;
};
/// As c10::toString names them, in lower case. All the 8-bit floats begin alike.
constexpr auto element_types = std::to_array<ElementType>({{"byte", 1},
                                                           {"char", 1},
                                                           {"bool", 1},
                                                           {"float8", 1},
                                                           {"short", 2},
                                                           {"half", 2},
                                                           {"bfloat16", 2},
                                                           {"uint16", 2},
                                                           {"int", 4},
                                                           {"uint32", 4},
                                                           {"float", 4},
                                                           {"complexhalf", 4},
                                                           {"long", 8},
                                                           {"uint64", 8},
                                                           {"double", 8},
                                                           {"complexfloat", 8},
                                                           {"complexdouble", 16}});

/// The fields of an event that a replay needs.
struct KinetoEvent {
  std::string category;
  std::string name;
  std::optional<double> start_us;
  std::optional<double> length_us;
  std::optional<double> device;
  std::string collective;
  std::string element_type;
  std::string ranks;
  std::optional<double> elements_in;
  std::optional<double> elements_out;
  std::optional<double> group_size;
};

std::int64_t whole_within(double number, double most, std::string_view what) {
  if (!(number >= 0 && number <= most)) throw InputError("its {} is impossible", what);
  return static_cast<std::int64_t>(number);
}

/// Takes the events one by one as they are parsed, since a profile can be gigabytes.
class KinetoReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit KinetoReader(TraceFile& file) : file_(file) {}

  CallTrace finish() && {
    if (events_ == 0)
      throw InputError(
          "it has no traceEvents; write it with the profiler's export_chrome_trace, or convert an "
          "execution trace with chakra_converter");
    if (trace_.calls.empty())
      throw InputError("it has no NCCL kernels; profile with ProfilerActivity.CUDA");
    if (trace_.ranks == 0) trace_.ranks = extent_;
    place_calls(trace_, call_times_, std::move(compute_));
    return std::move(trace_);
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override {
    return number(static_cast<double>(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return number(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return number(value);
  }

  bool string(string_t& text) override {
    if (is_in_event(0) && key_ == "cat") event_.category = text;
    if (is_in_event(0) && key_ == "name") event_.name = text;
    if (!is_in_event(1)) return true;
    if (key_ == "Collective name") event_.collective = text;
    if (key_ == "dtype") event_.element_type = text;
    if (key_ == "Process Group Ranks") event_.ranks = text;
    return true;
  }

  bool key(string_t& text) override {
    file_.end_item();
    (depth_ == 1 ? section_ : key_) = text;
    if (depth_ == 1) is_in_events_ = text == "traceEvents";
    return true;
  }

  bool start_object(std::size_t /*count*/) override {
    constexpr int deepest = 64;
    if (++depth_ > deepest)
      throw InputError("byte {}: it is nested over {} deep", file_.position(), deepest);
    return true;
  }
  bool start_array(std::size_t count) override { return start_object(count); }
  bool end_array() override { return --depth_ >= 0; }

  bool end_object() override {
    if (is_in_event(0)) {
      ++events_;
      try {
        take_event();
      } catch (const InputError& error) {
        throw InputError("event {}, before byte {}: {}", events_, file_.position(), error.what());
      }
      event_ = {};
    }
    return end_array();
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // After the cause, the library quotes what it last read, however long that is.
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    throw InputError("byte {}: {}", position, cause.substr(cause.find(']') + 2, 200));
  }

 private:
  /// `levels` below the event itself: 1 for its arguments.
  [[nodiscard]] bool is_in_event(int levels) const { return is_in_events_ && depth_ == 3 + levels; }

  bool number(double value) {
    if (depth_ == 2 && section_ == "distributedInfo" && key_ == "world_size")
      trace_.ranks = static_cast<int>(whole_within(value, most_ranks, "world_size"));
    if (is_in_event(0) && key_ == "ts") event_.start_us = value;
    if (is_in_event(0) && key_ == "dur") event_.length_us = value;
    if (!is_in_event(1)) return true;
    if (key_ == "In msg nelems") event_.elements_in = value;
    if (key_ == "Out msg nelems") event_.elements_out = value;
    if (key_ == "Group size") event_.group_size = value;
    if (key_ == "device") event_.device = value;
    return true;
  }

  void take_event() {
    constexpr std::size_t most_kernels = 1 << 24;
    constexpr double longest_us = 1e12;
    const std::string category = lower(event_.category);
    if (category != "kernel" && category != "gpu_memcpy" && category != "gpu_memset") return;
    if (!event_.start_us || !event_.length_us) throw InputError("a kernel has no ts or no dur");
    if (!origin_us_) origin_us_ = event_.start_us;
    const double start = *event_.start_us - *origin_us_;
    if (std::abs(start) > longest_us || *event_.length_us < 0 || *event_.length_us > longest_us)
      throw InputError("a kernel's ts or dur is impossible");
    const KernelTime time{start, start + *event_.length_us};
    if (event_.name.starts_with("nccl") || event_.name.starts_with("rccl")) return take_call(time);
    if (compute_.size() == most_kernels)
      throw InputError("there are over {} kernels; trace one or two steps", most_kernels);
    compute_.push_back(time);
  }

  void take_call(KernelTime time) {
    if (event_.collective.empty() || !event_.elements_in || !event_.group_size)
      throw InputError(
          "an NCCL kernel has no sizes or group; profile with PyTorch 2.2 or later and "
          "record_shapes=True");
    if (!call_times_.empty() && event_.device != device_)
      throw InputError("there are calls on two GPUs; trace a process that has one");
    device_ = event_.device;
    if (event_.collective == "recv") return trace_.leave_out_receive();
    const auto kind = find_call_kind(event_.collective);
    if (!kind)
      throw InputError(
          R"('{}' is no call that can be replayed; describe a pipeline with pattern = "training")",
          printable(event_.collective.substr(0, 80)));
    const double elements =
        kind == CallKind::allgather
            ? event_.elements_out.value_or(*event_.elements_in * *event_.group_size)
            : *event_.elements_in;
    const std::string type = lower(event_.element_type);
    const Bytes element =
        find_named(element_types, "dtype", type.substr(0, type.find('_')).substr(0, 80)).size;
    const auto ranks = static_cast<int>(whole_within(*event_.group_size, most_ranks, "group"));
    const TracedCall call{*kind, element * whole_within(elements, largest_size, "size"), ranks,
                          stride_of(listed_ranks())};
    trace_.add(call);
    extent_ = std::max(extent_, call.ranks * call.stride);
    call_times_.push_back(time);
  }

  /// "[0, 8, 16, ..., 1016]": a long list is cut short. The whole world's may be empty.
  [[nodiscard]] std::vector<std::int64_t> listed_ranks() const {
    std::vector<std::int64_t> ranks;
    std::string list = event_.ranks;
    std::erase_if(list, [](char letter) { return letter == '[' || letter == ']'; });
    for (const auto word : split(list, ',')) {
      if (word.empty() || word == "...") break;
      ranks.push_back(parse_integer(word, 0, most_ranks - 1));
    }
    if (ranks.size() < 2 && event_.group_size > 1 && event_.group_size != trace_.ranks)
      throw InputError(
          "an NCCL kernel does not list its group's ranks; profile with PyTorch 2.3 or later, and "
          "evenly spaced groups");
    return ranks;
  }

  TraceFile& file_;
  int depth_ = 0;
  std::string section_;
  std::string key_;
  bool is_in_events_ = false;
  std::int64_t events_ = 0;
  KinetoEvent event_;
  std::optional<double> origin_us_;
  std::optional<double> device_;
  int extent_ = 0;  ///< of the widest group
  CallTrace trace_;
  std::vector<KernelTime> call_times_;
  std::vector<KernelTime> compute_;
};

}  // namespace

CallTrace read_kineto(TraceFile& file) {
  KinetoReader reader(file);
  std::istream stream(&file);
  nlohmann::json::sax_parse(stream, &reader);
  return std::move(reader).finish();
}

}  // namespace crosstalk
