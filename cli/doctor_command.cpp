#include <memory>

#include "analysis/reports/checkup_report.hpp"
#include "bench/run/doctor.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace crosstalk {

Subcommand doctor_command() {
  struct DoctorFlags {
    DoctorRequest request;
    bool json = false;
  };
  const auto options = std::make_shared<DoctorFlags>();
  return {
      .name = "doctor",
      .summary = "Check this host, or under mpirun all hosts, before a run",
      .examples = "Example:\n  mpirun -np 16 crosstalk doctor --control-nic eth0 --set memory=cuda",
      .arguments = {nic_argument(&options->request.nics),
                    control_nic_argument(&options->request.control_nic),
                    {"--set", &options->request.sets, "KEY=VALUE",
                     "A setting that the run will have"},
                    {"--json", &options->json, "", "Print JSON"}},
      .run =
          [options] {
            return static_cast<int>(run_doctor(options->request, [&](const Checkup& checkup) {
              print_result(options->json ? checkup_json(checkup) : checkup_text(checkup));
            }));
          },
      .shared = &options->request.arguments};
}

}  // namespace crosstalk
