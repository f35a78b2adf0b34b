#include "plan/resolve_transport.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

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

struct NamedProtocol {
  std::string_view name;
  Protocol protocol;
};
constexpr auto protocols = std::to_array<NamedProtocol>({{"rdma", Protocol::rdma},
                                                         {"tcp", Protocol::tcp},
                                                         {"library", Protocol::library},
                                                         {"memory", Protocol::memory}});

/// Shared memory has no flows, paths or classes, so a job that sets any means to use the NIC.
TransportTraits automatic_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                    const Cluster& cluster) {
  const bool means_nic = std::ranges::any_of(
      std::array{"paths", "flows", "qps", "traffic_class", "service_level", "gid_index", "mtu",
                 "pkey"},
      [&](const char* key) { return scenario.deciding(job, key).find(key) != nullptr; });
  const auto in_memory =
      std::ranges::find(cluster.transports, Protocol::memory, &TransportTraits::protocol);
  if (cluster.hosts.size() == 1 && in_memory != cluster.transports.end() && !means_nic)
    return *in_memory;
  return find_named(cluster.transports, "transport", cluster.automatic_transport);
}

/// Nothing for `auto`.
std::optional<TransportTraits> find_transport(std::string_view name,
                                              std::vector<TransportTraits> known) {
  const TransportTraits& automatic = known.emplace_back(TransportTraits{.name = "auto"});
  const TransportTraits& found = find_named(known, "transport", name);
  return &found == &automatic ? std::nullopt : std::optional(found);
}

Memory choose_memory(const ScenarioSettings& scenario, const JobSettings& job,
                     const Pattern& pattern, const TransportTraits& transport) {
  const auto parse = [&](std::string_view name) {
    const Memory memory = find_named(memories, "kind of memory", name).memory;
    if (transport.needs_gpu_memory && memory != Memory::cuda)
      throw InputError(R"({} runs only on GPU memory; set memory = "cuda" for job {})",
                       pattern.name, job.name);
    if (pattern.is_opaque() && memory == Memory::cuda_staged)
      throw InputError(R"({} is one library call, which cannot be staged; use "host" or "cuda")",
                       pattern.name);
    return memory;
  };
  return scenario.deciding(job, "memory")
      .get("memory", parse)
      .value_or(transport.needs_gpu_memory ? Memory::cuda : Memory::host);
}

int parse_mtu(std::string_view text) {
  const Bytes mtu = parse_size(text);
  if (mtu < 256 || mtu > 4096 || !std::has_single_bit(mtu))
    throw InputError("an RDMA MTU is 256, 512, 1024, 2048 or 4096");
  return static_cast<int>(mtu);
}

int parse_pkey(std::string_view text) {
  const std::string digits(trim(text));
  char* end = nullptr;
  const long key = std::strtol(digits.c_str(), &end, lower(digits).starts_with("0x") ? 16 : 10);
  if (*end != '\0' || key < 1 || key > 0xffff || key == 0x8000)
    throw InputError("a partition key is a 16-bit number other than 0 and 0x8000, such as 0x8012");
  return static_cast<int>(key);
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

std::string_view name_of(Protocol protocol) {
  return protocols.at(static_cast<std::size_t>(protocol)).name;
}

Protocol parse_protocol(std::string_view name) {
  return find_named(protocols, "protocol", name).protocol;
}

std::optional<TransportTraits> requested_transport(const ScenarioSettings& scenario,
                                                   const JobSettings& job, const Pattern& pattern,
                                                   const std::vector<TransportTraits>& known) {
  const auto parse = [&](std::string_view name) {
    auto transport = find_transport(name, known);
    if (!transport) return transport;
    if (!transport->runs_schedules && !pattern.is_opaque())
      throw InputError("{0} runs only its own collectives; use a pattern such as {0}:allreduce",
                       transport->name);
    if (pattern.is_opaque() && transport->name != pattern.library &&
        job.own.find("transport") != nullptr)
      throw InputError(
          "{} is the library's own collective, and cannot run over {}; remove this key",
          pattern.name, transport->name);
    return transport;
  };
  const auto asked = scenario.deciding(job, "transport").get("transport", parse);
  if (pattern.is_opaque()) return find_transport(pattern.library, known);
  return asked ? *asked : std::nullopt;
}

TransportOptions resolve_transport(const ScenarioSettings& scenario, const JobSettings& job,
                                   const Pattern& pattern, const Cluster& cluster) {
  const auto requested = requested_transport(scenario, job, pattern, cluster.transports);
  const TransportTraits transport =
      requested ? *requested : automatic_transport(scenario, job, cluster);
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
    if (transport.owns_flows || paths == Paths::native) return paths;
    require(transport.takes_steering, "choose its flows' paths");
    require(paths != Paths::spray, "spray, since it cannot choose how many flows it opens");
    if (pattern.is_opaque() && pattern.collective != Collective::alltoall)
      throw InputError(
          "{} picks its own pairs of ranks, so their paths cannot be chosen; remove this key, or "
          "use {}:alltoall",
          pattern.name, transport.name);
    return paths;
  };
  const auto parse_flows = [&](std::string_view text) {
    const auto flows = static_cast<int>(parse_integer(text, 1, 128));
    require(transport.owns_flows || flows == 1, "choose how many flows it opens");
    return flows;
  };

  TransportOptions options{
      .traits = transport,
      .paths = get("paths", parse_own_paths)
                   .value_or(transport.owns_flows ? Paths::hash : Paths::native),
      .memory = choose_memory(scenario, job, pattern, transport),
      .flows = get("flows", parse_flows).value_or(1),
      .traffic_class = get_class("traffic_class", 255, transport.sets_traffic_class),
      .service_level = get_class("service_level", 15, transport.has_rdma_settings()),
      .gid_index = get_class("gid_index", 255, transport.has_rdma_settings()),
      .mtu = get("mtu", [&](std::string_view text) {
        require(transport.has_rdma_settings(), "set it");
        return parse_mtu(text);
      })};
  if (options.paths == Paths::spray) {
    constexpr int usual_flows = 4;
    options.flows = get("flows", parse_flows).value_or(usual_flows);
    if (options.flows == 1)
      throw InputError("{}: spray needs at least 2 flows",
                       scenario.deciding(job, "flows").place_of("flows"));
  }
  const auto parse_qps = [&](std::string_view text) {
    const auto qps = static_cast<int>(parse_integer(text, 1, 32));
    require(qps == 1 || transport.owns_queue_pairs(), "set its number of queue pairs");
    if (qps > 1 && options.paths == Paths::native)
      throw InputError(
          R"(with paths = "native" each QP is hashed to its own path; use flows instead)");
    return qps;
  };
  options.qps = get("qps", parse_qps).value_or(1);
  options.pkey = get("pkey", [&](std::string_view text) {
    require(transport.has_rdma_settings(), "set it");
    return parse_pkey(text);
  });
  if (!options.traffic_class) options.traffic_class = transport.default_traffic_class;
  if (!options.service_level) options.service_level = transport.default_service_level;
  return options;
}

}  // namespace crosstalk
