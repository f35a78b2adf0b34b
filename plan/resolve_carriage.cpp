#include "plan/resolve_carriage.hpp"

#include <array>

#include "core/text.hpp"

namespace crosstalk {
namespace {

struct NamedPaths {
  std::string_view name;
  Paths paths;
};
constexpr auto path_policies =
    std::to_array<NamedPaths>({{"hash", Paths::hash}, {"native", Paths::native}});

struct NamedMemory {
  std::string_view name;
  Memory memory;
};

constexpr auto memories = std::to_array<NamedMemory>(
    {{"host", Memory::host}, {"cuda", Memory::cuda}, {"cuda-staged", Memory::cuda_staged}});

TransportTraits choose_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                 const Pattern& pattern, const Cluster& cluster) {
  std::vector<TransportTraits> choices = cluster.transports;
  choices.push_back({"auto"});
  const auto find = [&](std::string_view name) { return find_named(choices, "transport", name); };
  const auto asked = scenario.deciding(job, "transport").get("transport", find);
  const bool is_automatic = !asked || asked->name == "auto";
  if (!pattern.is_opaque()) return is_automatic ? find(cluster.automatic_transport) : *asked;
  if (!is_automatic && asked->name != "mpi" && job.own.find("transport") != nullptr)
    throw InputError(
        "{}: {} is the MPI library's own collective, and cannot run over {}; remove "
        "this key",
        job.own.place_of("transport"), pattern.name, asked->name);
  return find(pattern.library());
}

}  // namespace

std::string_view name_of(Paths paths) {
  return path_policies.at(static_cast<std::size_t>(paths)).name;
}

std::string_view name_of(Memory memory) {
  return memories.at(static_cast<std::size_t>(memory)).name;
}

bool has_automatic_transport(const ScenarioSettings& scenario, const JobSettings& job,
                             const Pattern& pattern) {
  const auto asked = scenario.deciding(job, "transport").get("transport", lower);
  return !pattern.is_opaque() && trim(asked.value_or("auto")) == "auto";
}

void require_only_choice(const Settings& settings, const std::string& key, std::string_view only) {
  settings.get(key, [&](std::string_view value) {
    if (lower(trim(value)) != only)
      throw InputError("'{}' is not available; the only choice is '{}'", value, only);
    return true;
  });
}

Carriage resolve_carriage(const ScenarioSettings& scenario, const JobSettings& job,
                          const Pattern& pattern, const Cluster& cluster) {
  const TransportTraits transport = choose_transport(scenario, job, pattern, cluster);
  const auto get = [&](const std::string& key, auto parse) {
    return scenario.deciding(job, key).get(key, parse);
  };
  const auto require = [&](bool is_able, std::string_view what) {
    if (!is_able)
      throw InputError(
          "job {} runs over {}, which cannot {}; remove this key, or choose another "
          "transport",
          job.name, transport.name, what);
  };
  const auto get_class = [&](const std::string& key, int most, bool is_able) {
    return get(key, [&](std::string_view text) {
      require(is_able, "set it");
      return static_cast<int>(parse_integer(text, 0, most));
    });
  };
  const auto parse_paths = [&](std::string_view text) {
    const Paths paths = find_named(path_policies, "path policy", text).paths;
    require(transport.owns_flows || paths == Paths::native, "choose its flows' paths");
    return paths;
  };
  const auto parse_flows = [&](std::string_view text) {
    const auto flows = static_cast<int>(parse_integer(text, 1, 128));
    require(transport.owns_flows || flows == 1, "choose how many flows it opens");
    return flows;
  };

  require_only_choice(scenario.deciding(job, "memory"), "memory", "host");
  return {
      .transport = std::string(transport.name),
      .paths =
          get("paths", parse_paths).value_or(transport.owns_flows ? Paths::hash : Paths::native),
      .flows = get("flows", parse_flows).value_or(1),
      .traffic_class = get_class("traffic_class", 255, transport.sets_traffic_class),
      .service_level = get_class("service_level", 15, transport.sets_service_level)};
}

}  // namespace crosstalk
