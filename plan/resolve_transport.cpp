#include "plan/resolve_transport.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/text.hpp"

namespace crosstalk {
namespace {

struct NamedPaths {
  std::string_view name;
  Paths paths;
};
constexpr auto path_policies = std::to_array<NamedPaths>({{"hash", Paths::hash},
                                                          {"native", Paths::native},
                                                          {"disjoint", Paths::disjoint},
                                                          {"collide", Paths::collide},
                                                          {"pinned", Paths::pinned},
                                                          {"spray", Paths::spray}});

struct NamedMemory {
  std::string_view name;
  Memory memory;
};

constexpr auto memories = std::to_array<NamedMemory>(
    {{"host", Memory::host}, {"cuda", Memory::cuda}, {"cuda-staged", Memory::cuda_staged}});

/// Shared memory has no flows, paths or classes, so a job that sets any means to use the NIC.
std::string_view automatic_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                     const Cluster& cluster) {
  const bool means_nic = std::ranges::any_of(
      std::array{"paths", "flows", "qps", "traffic_class", "service_level", "gid_index", "mtu"},
      [&](const char* key) { return scenario.deciding(job, key).find(key) != nullptr; });
  const bool has_shm = std::ranges::count(cluster.transports, "shm", &TransportTraits::name) > 0;
  if (cluster.hosts.size() == 1 && has_shm && !means_nic) return "shm";
  return cluster.automatic_transport;
}

TransportTraits choose_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                 const Pattern& pattern, const Cluster& cluster) {
  std::vector<TransportTraits> choices = cluster.transports;
  choices.push_back({"auto"});
  const auto find = [&](std::string_view name) { return find_named(choices, "transport", name); };
  const auto parse = [&](std::string_view name) {
    const TransportTraits transport = find(name);
    if (transport.name == "nccl" && !pattern.is_opaque())
      throw InputError("NCCL runs only its own collectives; use a pattern such as nccl:allreduce");
    if (pattern.is_opaque() && transport.name != "auto" && transport.name != pattern.library() &&
        job.own.find("transport") != nullptr)
      throw InputError(
          "{} is the library's own collective, and cannot run over {}; remove this key",
          pattern.name, transport.name);
    return transport;
  };
  const auto asked = scenario.deciding(job, "transport").get("transport", parse);
  if (pattern.is_opaque()) return find(pattern.library());
  return !asked || asked->name == "auto" ? find(automatic_transport(scenario, job, cluster))
                                         : *asked;
}

Memory choose_memory(const ScenarioSettings& scenario, const JobSettings& job,
                     const Pattern& pattern) {
  const bool is_nccl = pattern.library() == "nccl";
  const auto parse = [&](std::string_view name) {
    const Memory memory = find_named(memories, "kind of memory", name).memory;
    if (is_nccl && memory != Memory::cuda)
      throw InputError(R"({} runs only on GPU memory; give that job memory = "cuda")",
                       pattern.name);
    if (pattern.is_opaque() && memory == Memory::cuda_staged)
      throw InputError(R"({} is one library call, which cannot be staged; use "host" or "cuda")",
                       pattern.name);
    return memory;
  };
  return scenario.deciding(job, "memory")
      .get("memory", parse)
      .value_or(is_nccl ? Memory::cuda : Memory::host);
}

int parse_mtu(std::string_view text) {
  const Bytes mtu = parse_size(text);
  if (mtu < 256 || mtu > 4096 || !std::has_single_bit(mtu))
    throw InputError("an RDMA MTU is 256, 512, 1024, 2048 or 4096");
  return static_cast<int>(mtu);
}

}  // namespace

std::string_view name_of(Paths paths) {
  return path_policies.at(static_cast<std::size_t>(paths)).name;
}

std::string_view name_of(Memory memory) {
  return memories.at(static_cast<std::size_t>(memory)).name;
}

Paths parse_paths(std::string_view name) {
  return find_named(path_policies, "path policy", name).paths;
}

bool has_automatic_transport(const ScenarioSettings& scenario, const JobSettings& job,
                             const Pattern& pattern) {
  const auto asked = scenario.deciding(job, "transport").get("transport", lower);
  return !pattern.is_opaque() && trim(asked.value_or("auto")) == "auto";
}

TransportOptions resolve_transport(const ScenarioSettings& scenario, const JobSettings& job,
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
  const auto parse_own_paths = [&](std::string_view text) {
    const Paths paths = parse_paths(text);
    require(transport.owns_flows || paths == Paths::native,
            is_steered(paths)
                ? "choose its flows' paths, since only verbs and tcp set their own ports"
                : "choose its flows' paths");
    return paths;
  };
  const auto parse_flows = [&](std::string_view text) {
    const auto flows = static_cast<int>(parse_integer(text, 1, 128));
    require(transport.owns_flows || flows == 1, "choose how many flows it opens");
    return flows;
  };

  TransportOptions options{
      .transport = std::string(transport.name),
      .paths = get("paths", parse_own_paths)
                   .value_or(transport.owns_flows ? Paths::hash : Paths::native),
      .memory = choose_memory(scenario, job, pattern),
      .flows = get("flows", parse_flows).value_or(1),
      .traffic_class = get_class("traffic_class", 255, transport.sets_traffic_class),
      .service_level = get_class("service_level", 15, transport.has_rdma_settings),
      .gid_index = get_class("gid_index", 255, transport.has_rdma_settings),
      .mtu = get("mtu", [&](std::string_view text) {
        require(transport.has_rdma_settings, "set it");
        return parse_mtu(text);
      })};
  if (options.paths == Paths::spray) {
    constexpr int usual_flows = 4;
    options.flows = get("flows", parse_flows).value_or(usual_flows);
    if (options.flows == 1)
      throw InputError("{}: spray needs at least 2",
                       scenario.deciding(job, "flows").place_of("flows"));
  }
  const auto parse_qps = [&](std::string_view text) {
    const auto qps = static_cast<int>(parse_integer(text, 1, 32));
    require(qps == 1 || (transport.owns_flows && transport.has_rdma_settings),
            "choose its queue pairs");
    if (qps > 1 && options.paths == Paths::native)
      throw InputError(
          R"(with paths = "native" each queue pair takes a path of its own; use flows)");
    return qps;
  };
  options.qps = get("qps", parse_qps).value_or(1);
  if (!options.traffic_class) options.traffic_class = transport.default_traffic_class;
  if (!options.service_level) options.service_level = transport.default_service_level;
  return options;
}

}  // namespace crosstalk
