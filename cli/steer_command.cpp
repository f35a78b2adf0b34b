#include <memory>

#include "bench/host/rdma_ports.hpp"
#include "cli/command.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "steer/steered_program.hpp"
#include "steer/steering_table.hpp"

namespace crosstalk {
namespace {

struct SteerFlags {
  std::string table;
  Command program;
};

int run(const SteerFlags& options) {
  const auto flows = parse_steering_table(read_text_file(options.table), options.table);
  std::vector<GidBytes> gids;
  for (const RdmaPort& port : list_rdma_ports())
    for (const Gid& gid : port.gids) gids.push_back(gid.bytes);
  const SteeredRun ended = run_steered(options.program, located(options.table, [&] {
                                         return entries_of_host(flows, host_name(), gids);
                                       }));
  fmt::print(stderr, "crosstalk: {}: {}\n", host_name(), describe_steering(ended.tally));
  return ended.status;
}

}  // namespace

Subcommand steer_command() {
  const auto options = std::make_shared<SteerFlags>();
  return {.name = "steer",
          .summary = "Run an unmodified RDMA program on the paths and classes that a run chose",
          .examples =
              "Example:\n  srun crosstalk run disjoint-paths -o run.h5 --steering-out paths.csv\n"
              "  srun crosstalk steer paths.csv -- python train.py",
          .arguments = {{"table", &options->table, "FILE", "What --steering-out wrote", true},
                        {"program", &options->program, "PROGRAM ARG",
                         "After --: the program to steer", true}},
          .run = [options] { return run(*options); }};
}

}  // namespace crosstalk
