#include "analysis/simulation/model.hpp"

#include <fmt/format.h>

#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/expected_times.hpp"

namespace crosstalk {
namespace {

struct Key {
  std::string_view name;
  void (*read)(Model&, std::string_view);
  std::string (*show)(const Model&);
};

Bytes parse_size_within(std::string_view text, Bytes least, Bytes most) {
  const Bytes size = parse_size(text);
  if (size < least || size > most)
    throw InputError("it must be from {} to {}", format_size(least), format_size(most));
  return size;
}

double parse_share(std::string_view text, double least) {
  const double share = parse_percentage(text);
  if (share < least || share > 1) throw InputError("it must be from {:g}% to 100%", 100 * least);
  return share;
}

Duration parse_cnp_interval(std::string_view text) {
  const Duration interval = parse_duration(text);
  if (interval < std::chrono::microseconds(1)) throw InputError("it must be at least 1us");
  return interval;
}

template <Bytes CongestionControl::*threshold>
constexpr Key threshold_key(std::string_view name) {
  return {name,
          [](Model& model, std::string_view text) {
            model.congestion.*threshold = parse_size_within(text, kibibyte, 256 * mebibyte);
          },
          [](const Model& model) { return format_size(model.congestion.*threshold); }};
}

template <double CongestionControl::*share>
constexpr Key share_key(std::string_view name) {
  return {name,
          [](Model& model, std::string_view text) {
            model.congestion.*share = parse_share(text, 1e-4);
          },
          [](const Model& model) { return fmt::format("{:g}%", 100 * model.congestion.*share); }};
}

using Text = std::string_view;
constexpr auto model_keys = std::to_array<Key>({
    {"mtu",
     [](Model& model, Text text) { model.mtu = parse_size_within(text, 256, 64 * kibibyte); },
     [](const Model& model) { return std::to_string(model.mtu); }},
    {"buffer",
     [](Model& model, Text text) {
       model.buffer = parse_size_within(text, 64 * kibibyte, gibibyte);
     },
     [](const Model& model) { return format_size(model.buffer); }},
    {"pfc", [](Model& model, Text text) { model.pfc = parse_boolean(text); },
     [](const Model& model) { return fmt::to_string(model.pfc); }},
    {"ecn", [](Model& model, Text text) { model.ecn = parse_boolean(text); },
     [](const Model& model) { return fmt::to_string(model.ecn); }},
    threshold_key<&CongestionControl::xoff>("xoff"),
    threshold_key<&CongestionControl::kmin>("kmin"),
    threshold_key<&CongestionControl::kmax>("kmax"),
    share_key<&CongestionControl::pmax>("pmax"),
    {"cnp-interval",
     [](Model& model, Text text) { model.congestion.cnp_interval = parse_cnp_interval(text); },
     [](const Model& model) { return format_seconds(seconds(model.congestion.cnp_interval)); }},
    share_key<&CongestionControl::least_rate_share>("min-rate"),
    {"strict-priority",
     [](Model& model, Text text) { model.has_strict_priority = parse_boolean(text); },
     [](const Model& model) { return fmt::to_string(model.has_strict_priority); }},
    {"latency",
     [](Model& model, Text text) { model.link_latency_s = seconds(parse_duration(text)); },
     [](const Model& model) { return format_seconds(model.link_latency_s); }},
    {"efficiency", [](Model& model, Text text) { model.efficiency = parse_share(text, 0.01); },
     [](const Model& model) { return fmt::format("{:.2f}%", 100 * model.efficiency); }},
    {"overhead", [](Model& model, Text text) { model.overhead_s = seconds(parse_duration(text)); },
     [](const Model& model) { return format_seconds(model.overhead_s); }},
    {"in-host", [](Model& model, Text text) { model.in_host_rate = parse_rate(text); },
     [](const Model& model) { return format_rate(model.in_host_rate); }},
});

using Origins = std::map<std::string_view, std::string>;

/// A lab's settings follow from its rate. No record tells those of real switches.
void read_lab_settings(const Experiment& experiment, Model& model, Origins& origins) {
  const CongestionControl lab = lab_congestion_control(experiment.cluster.link_rate.value());
  const Bytes deep = model.congestion.xoff;
  model.congestion = lab;
  for (const char* name : {"kmin", "kmax", "pmax", "cnp-interval", "min-rate", "strict-priority"})
    origins[name] = "read";
  if (experiment.counts_pauses)
    origins["xoff"] = "read";
  else
    model.congestion.xoff = deep;
}

}  // namespace

Model model_of(const Experiment& experiment, const std::optional<Calibration>& fitted,
               const std::vector<std::string>& supplied) {
  const Arm& arm = experiment.plan.arms.front();
  const Conditions& conditions = experiment.conditions;
  const Fabric& fabric = *experiment.cluster.fabric;
  Model model{
      .mtu = static_cast<Bytes>(conditions.has_rdma && !arm.jobs[0].transport.traits.is_tcp()
                                    ? conditions.rdma_mtu
                                    : conditions.ip_mtu),
      .buffer = 4 * mebibyte,
      .ecn = experiment.saw_marks,
      // The ramp is that of HPCC (Li et al., SIGCOMM 2019) at 100 Gb/s.
      .congestion = {.xoff = 4 * mebibyte,
                     .kmin = 400'000,
                     .kmax = 1'600'000,
                     .pmax = 0.2,
                     .cnp_interval = std::chrono::microseconds(50),
                     .least_rate_share = 0.001},
      .link_latency_s =
          seconds(step_latency(arm.jobs[0], arm, conditions)) / Model::links_in_a_step,
      .efficiency = payload_share(arm.jobs[0], fabric, conditions),
      .in_host_rate = Rate{800e9}};
  Origins origins;
  if (experiment.is_emulated && experiment.cluster.link_rate)
    read_lab_settings(experiment, model, origins);
  if (experiment.knows_mtu) origins["mtu"] = "read";
  if (experiment.saw_pauses) origins["pfc"] = "read";
  if (experiment.saw_marks) origins["ecn"] = "read";
  std::optional<Rate> in_host = fabric.in_host_rate;
  for (const auto& measured : conditions.in_host_rates)
    if (measured) in_host = measured;
  if (in_host) std::tie(model.in_host_rate, origins["in-host"]) = std::pair(*in_host, "read");
  if (fitted) {
    std::tie(model.link_latency_s, model.efficiency, model.overhead_s) =
        std::tie(fitted->link_latency_s, fitted->efficiency, fitted->overhead_s);
    for (const char* name : {"latency", "efficiency", "overhead"}) origins[name] = "fitted";
  }
  for (const std::string& text : supplied)
    located("--with " + text, [&] {
      const Assignment given = parse_assignment(text);
      const Key& key = find_named(model_keys, "setting", given.key);
      key.read(model, given.value);
      origins[key.name] = "supplied";
    });
  model.knows_class_order = !experiment.run_id || origins.contains("strict-priority");
  if (model.congestion.kmin >= model.congestion.kmax)
    throw InputError("--with: kmin, {}, must be below kmax, {}", format_size(model.congestion.kmin),
                     format_size(model.congestion.kmax));
  for (const Key& key : model_keys)
    model.origins.push_back({std::string(key.name), key.show(model),
                             origins.try_emplace(key.name, "defaulted").first->second});
  return model;
}

}  // namespace crosstalk
