#include "fuzz/parsers.hpp"

#include <fstream>

#include "analysis/import/import.hpp"
#include "analysis/real_jobs/inspector_import.hpp"
#include "analysis/simulation/prediction.hpp"
#include "bench/counters/switch_text.hpp"
#include "bench/host/dcb.hpp"
#include "bench/host/library_settings.hpp"
#include "cli/paper_cluster.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "lab/faults.hpp"
#include "patterns/matrix_file.hpp"
#include "patterns/steps/replay.hpp"
#include "plan/planner.hpp"
#include "steer/steering_table.hpp"
#include "support/scratch_folder.hpp"
#include "topology/formats/fabric_source.hpp"
#include "topology/formats/toml.hpp"
#include "topology/generators/generators.hpp"
#include "watch/job_table.hpp"

namespace crosstalk {
namespace {

const Cluster& small_cluster() {
  static const Cluster cluster = cluster_on("rail-optimized:hosts=4,nics=2,spines=2,rate=200Mbps");
  return cluster;
}

std::vector<std::string> lines_of(const std::string& text) {
  const auto lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

bool may_name_a_file(const std::string& text) {
  return contains_any(lower(text), "matrix workload");
}

void replay_trace(const std::string& text) {
  static const ScratchFolder folder;
  folder.write("trace", text);
  replay_graph(trace_from_text(trace_text(read_trace((folder.path() / "trace").string()))), 8, 2,
               1);
}

void plan_scenario(const std::string& text) {
  if (may_name_a_file(text)) return;
  Inputs inputs({{"s.toml", text}});
  make_plan({"s.toml"}, small_cluster(), inputs);
}

/// A line each for --job, --compare and --set.
void plan_flags(const std::string& text) {
  const auto lines = lines_of(text);
  if (lines.size() != 3 || may_name_a_file(text)) return;
  Inputs inputs;
  make_plan({"", {lines[0]}, {lines[1]}, {lines[2]}}, small_cluster(), inputs);
}

void load_files(const std::string& list, const std::map<std::string, std::string>& files) {
  fabric_toml(load_fabric(list, [&](const std::string& path) {
    if (!files.contains(path)) throw InputError("there is no {}", path);
    return files.at(path);
  }));
}

void read_export(const std::string& simulator, std::string manifest, const std::string& output) {
  static const ScratchFolder folder;
  if (const auto at = manifest.find("htsim"); at != std::string::npos)
    manifest.replace(at, 5, simulator);
  folder.write("manifest.json", manifest);
  for (const std::string name : {"output.txt", "fct.txt", "pfc.txt"})
    folder.write("arm0-trial0-alone0/" + name, output);
  read_prediction(find_simulator(simulator), folder.path());
}

void read_nccl_conf(const std::string& text) {
  static const ScratchFolder folder;
  folder.write("nccl.conf", text);
  const LibrarySettings settings = read_library_settings(folder.path() / "nccl.conf");
  std::ignore = settings.nccl_may_use("mlx5_0", 1);
  std::ignore = settings.number("NCCL_IB_TC", 255);
}

std::map<std::string, Parser> list_parsers() {
  using Text = const std::string&;
  std::map<std::string, Parser> parsers{
      {"size", parse_size},
      {"duration", parse_duration},
      {"rate", parse_rate},
      {"percentage", parse_percentage},
      {"ranks", parse_rank_list},
      {"hosts", parse_host_list},
      {"scenario", plan_scenario},
      {"flags", plan_flags},
      {"matrix", [](Text text) { parse_matrix(text, "m.csv", 4); }},
      {"kineto", replay_trace},
      {"aicb", replay_trace},
      {"generator", [](Text text) { load_files(text, {}); }},
      {"fabric",
       [](Text text) {
         load_files("./f", {{"./f", text}});
       }},
      {"tables",
       [cables = read_seed("fabric/ibnetdiscover.txt")](Text text) {
         load_files("./f,./t", {{"./f", cables}, {"./t", text}});
       }},
      {"faults", [](Text text) { apply_faults(*small_cluster().fabric, lines_of(text)); }},
      {"times", [](Text text) { read_log(text, "t.csv", {.column = "time_us"}); }},
      {"nccl-conf", read_nccl_conf},
      {"switches",
       [](Text text) { judge_ports(parse_port_counts(text), {small_cluster().fabric.get()}); }},
      {"switch-names", [](Text text) { parse_port_aliases(text, "n.csv"); }},
      {"steering",
       [](Text text) {
         entries_of_host(parse_steering_table(text, "t.csv"), "h0", {parse_gid("10.0.0.1")});
       }},
      {"jobs", [](Text text) { parse_job_table(text, "jobs"); }},
      {"inspector", [](Text text) { judge_inspector_log(read_inspector_text(text, "i.log")); }},
      {"prediction", [](Text text) { parse_prediction(text, "p.csv"); }},
      {"manifest",
       [output = read_seed("htsim/output.txt")](Text text) { read_export("htsim", text, output); }},
      {"dcb", [](Text text) { parse_dcb_reply(std::as_bytes(std::span(text))); }}};
  if (CROSSTALK_HAS_PROTOBUF != 0) parsers["chakra"] = replay_trace;
  for (const char* tool : {"log", "imb", "perftest"})
    parsers[tool] = [](Text text) { read_log(text, "log", {}); };
  for (const char* simulator : {"simgrid", "htsim", "ns3", "astra-sim", "astra-sim-ns3", "goal"})
    parsers[simulator] = [simulator, manifest = read_seed("manifest/manifest.json")](Text text) {
      read_export(simulator, manifest, text);
    };
  return parsers;
}

}  // namespace

const std::map<std::string, Parser>& all_parsers() {
  static const auto parsers = list_parsers();
  return parsers;
}

std::string read_seed(const std::string& name) {
  std::ifstream file(CROSSTALK_SEEDS "/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace crosstalk
