#include <memory>

#include "cli/command.hpp"
#include "lab/launch/lab.hpp"

namespace crosstalk {

Subcommand lab_command() {
  struct LabFlags {
    std::string fabric;
    Command program;
    LabOptions lab;
  };
  const auto options = std::make_shared<LabFlags>();
  return {.name = "lab",
          .summary = "Emulate a fabric on this machine, and run any MPI program on it",
          .examples =
              "Example:\n"
              "  crosstalk lab fat-tree:hosts=8,leaves=2,spines=1,rate=50Mbps --rdma -- \\\n"
              "      crosstalk run interference -o run.h5",
          .arguments =
              {{"fabric", &options->fabric, "FABRIC",
                "A generator, such as rail-only:hosts=4,nics=2,rate=200Mbps, or a file", true},
               {"program", &options->program, "PROGRAM ARG", "After --: what each rank runs", true},
               {"--rdma", &options->lab.rdma, "", "Make each NIC an emulated RoCE v2 port"},
               {"--infiniband", &options->lab.infiniband, "",
                "Make each NIC an emulated InfiniBand port"},
               {"--lmc", &options->lab.lmc, "N", "With --infiniband: give each port 2^N LIDs"},
               {"--pkeys", &options->lab.pkeys, "[HOST=]KEYS",
                "With --infiniband: the ports' partition keys, such as 0x7fff,0x8012"},
               {"--lossless", &options->lab.lossless, "",
                "Emulate PFC: pause hop by hop, for each port and traffic class"},
               {"--ecn", &options->lab.ecn, "",
                "ECN-mark packets in long queues, so that TCP and RoCE (DCQCN) slow down"},
               {"--silent-switches", &options->lab.silent_switches, "",
                "Switches do not answer traceroute"},
               {"--limit-icmp", &options->lab.limit_icmp, "",
                "Switches answer traceroute at Linux's default ICMP rate limit"},
               {"--fault", &options->lab.faults, "SPEC",
                "slow:LINK=RATE, down:LINK[@START[+LENGTH]], swap:NIC,NIC, loss:LINK=1%, "
                "mtu:LINK=1500, slow-host:HOST[=50%], freeze:HOST@START or ignore-flow-label"}},
          .run = [options] {
            options->lab.rdma |= options->lab.infiniband;
            return run_lab(options->fabric, options->lab, options->program);
          }};
}

}  // namespace crosstalk
