#include "analysis/simulation/chakra_trace.hpp"
#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view system_settings = R"({
  "scheduling-policy": "FIFO", "endpoint-delay": 0, "active-chunks-per-dimension": 1,
  "preferred-dataset-splits": 1, "all-reduce-implementation": ["ring"],
  "all-gather-implementation": ["ring"], "reduce-scatter-implementation": ["ring"],
  "all-to-all-implementation": ["ring"], "collective-optimization": "baseline",
  "local-mem-bw": 1600, "boost-mode": 0, "roofline-enabled": 0
}
)";

std::string write_astra_sim(const CaseExport& out) {
  if constexpr (CROSSTALK_HAS_PROTOBUF == 0) {
    throw InputError(
        "this program was built without protobuf; install libprotobuf-dev and protobuf-compiler, "
        "and build again");
  } else {
    for (int rank = 0; rank < std::ssize(out.sim.ranks); ++rank)
      out.write(fmt::format("trace.{}.et", rank), chakra_trace(out.sim, rank));
  }
  out.key.seconds_per_unit = 1e-9;
  // What it calls GB/s is 2^30 bytes a second.
  out.write(
      "network.yml",
      fmt::format(
          "topology: [ Switch ]\nnpus_count: [ {} ]\nbandwidth: [ {:.9f} ]\nlatency: [ {:.3f} ]\n",
          out.sim.ranks.size(),
          out.one_host_rate("ASTRA-sim's analytical network").bytes_per_second() *
              out.model.efficiency / gibibyte,
          out.model.link_latency_s * 1e9));
  out.write("system.json", system_settings);
  out.write("memory.json", "{\"memory-type\": \"NO_MEMORY_EXPANSION\"}\n");
  out.limits.insert(
      {"Its analytical network is one switch: it has no uplinks and no NVLink, "
       "and jobs never contend.",
       "A rank has one send in flight, and the switch takes in a whole message before it passes it "
       "on.",
       "All jobs start at once, and a signal is one byte.",
       "It gives only totals, so only means are scored."});
  return "\"${ASTRA_SIM:-AstraSim_Analytical_Congestion_Aware}\" --workload-configuration=trace "
         "--system-configuration=system.json "
         "--network-configuration=network.yml --remote-memory-configuration=memory.json "
         ">output.txt";
}

std::vector<JobOutput> read_astra_sim(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string text = read_output(folder / "output.txt");
  std::map<std::int64_t, double> ends;
  for (const auto line : split(text, '\n')) {
    const auto said = words(line.substr(std::min(line.find("sys["), line.size())));
    if (said.size() > 3 && said[1] == "finished," && to_real(said[2]))
      ends[to_integer(said[0].substr(4, said[0].size() - 5)).value_or(-1)] = *to_real(said[2]);
  }
  return totals_of(ends, key, folder / "output.txt");
}

}  // namespace

const Simulator astra_sim{"astra-sim", write_astra_sim, read_astra_sim};

}  // namespace crosstalk
