#include <memory>

#include <algorithm>
#include "analysis/fabric/description.hpp"
#include "analysis/fabric/drawing.hpp"
#include "analysis/fabric/port_health.hpp"
#include "analysis/fabric/reliability.hpp"
#include "analysis/reports/checkup_report.hpp"
#include "bench/counters/switch_text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/fabric_audit.hpp"
#include "topology/fabric_diff.hpp"
#include "topology/formats/fabric_source.hpp"
#include "topology/formats/toml.hpp"

namespace crosstalk {
namespace {

struct FabricFlags {
  std::string fabric;
  std::string svg;
  std::string diff;
  std::string toml;
  std::string prices;
  std::string watts;
  std::string link_mtbf;
  std::string bad_hosts;
  std::string confidence;
  std::string spare_hosts;
  std::string counters;
  std::string switch_names;
  bool audit = false;
  bool json = false;
  bool force = false;
};

FabricAssumptions assumptions_of(const FabricFlags& options) {
  FabricAssumptions given;
  const auto read = [](const char* flag, const std::string& text, auto& target, auto parse) {
    if (!text.empty()) target = located(flag, [&] { return parse(text); });
  };
  read("--prices", options.prices, given.prices, parse_part_values);
  read("--watts", options.watts, given.watts, parse_part_values);
  read("--link-mtbf", options.link_mtbf, given.link_mtbf_seconds, parse_lifetime);
  read("--bad-hosts", options.bad_hosts, given.bad_host_share, parse_percentage);
  read("--confidence", options.confidence, given.confidence, parse_percentage);
  read("--spare-hosts", options.spare_hosts, given.spare_hosts,
       [](std::string_view text) { return static_cast<int>(parse_integer(text, 0, most_ranks)); });
  if (!options.confidence.empty() && options.bad_hosts.empty())
    throw InputError("--confidence applies to the spares for --bad-hosts; add --bad-hosts");
  return given;
}

std::vector<Finding> judge_saved_counters(const FabricFlags& options, const Fabric& fabric) {
  std::vector<PortCounts> saved;
  for (const std::string_view path : split(options.counters, ',')) {
    const std::string text = read_text_file(path);
    saved.push_back(located(path, [&] { return parse_port_counts(text); }));
  }
  if (saved.size() > 2) throw InputError("--counters takes one file, or two as BEFORE,AFTER");
  PortHealthQuestion question{.fabric = &fabric,
                              .before = saved.size() == 2 ? saved.data() : nullptr};
  if (!options.switch_names.empty())
    question.aliases =
        parse_port_aliases(read_text_file(options.switch_names), options.switch_names);
  PortHealth health = judge_ports(saved.back(), question);
  for (const std::string& what : health.untested)
    health.findings.push_back({.code = codes::untested,
                               .severity = health.has_judged ? Severity::info : Severity::error,
                               .summary = fmt::format("Not tested: {}.", what)});
  return health.findings;
}

int check_fabric(const FabricFlags& options) {
  if (!(options.svg + options.toml + options.prices + options.watts + options.link_mtbf +
        options.bad_hosts + options.confidence + options.spare_hosts)
           .empty())
    throw InputError(
        "--diff, --audit and --counters give only findings; ask for drawings and costs without "
        "them");
  const Fabric fabric = load_fabric(options.fabric, read_text_file);
  Checkup checkup;
  const auto add = [&](const std::vector<Finding>& findings) {
    checkup.findings.insert(checkup.findings.end(), findings.begin(), findings.end());
  };
  if (!options.diff.empty()) {
    const Fabric observed = load_fabric(options.diff, read_text_file);
    add(located("--diff", [&] { return diff_fabrics(fabric, observed); }));
  }
  if (options.audit) add(audit_fabric(fabric));
  if (!options.counters.empty()) add(judge_saved_counters(options, fabric));
  checkup.findings = merge_findings(checkup.findings);
  print_result(options.json ? checkup_json(checkup) : checkup_text(checkup));
  return has_error(checkup.findings) ? static_cast<int>(ExitStatus::finding) : 0;
}

int describe(const FabricFlags& options) {
  const FabricAssumptions assumptions = assumptions_of(options);
  const Existing existing = existing_for(options.force);
  if (!options.svg.empty() && options.svg == options.toml)
    throw InputError("--svg and --toml name the same file");
  for (const std::string& output : {options.svg, options.toml})
    if (!output.empty()) check_output_path(output, existing);
  const Fabric fabric = load_fabric(options.fabric, [&](const std::string& path) {
    for (const std::string& output : {options.svg, options.toml}) check_is_no_input(output, path);
    return read_text_file(path);
  });

  const FabricDescription description = describe_fabric(fabric, assumptions);
  if (!options.svg.empty())
    write_and_say(options.svg, draw_fabric(fabric, options.fabric) + '\n', existing);
  if (!options.toml.empty()) write_and_say(options.toml, fabric_toml(fabric), existing);
  print_result(options.json ? fabric_json(description) : fabric_text(description));
  return 0;
}

}  // namespace

Subcommand fabric_command() {
  const auto options = std::make_shared<FabricFlags>();
  return {
      .name = "fabric",
      .summary = "Describe, draw and cost a fabric, or check its cabling against a fabric file",
      .examples =
          "Examples:\n"
          "  crosstalk fabric ibnetdiscover.txt,opensm-lfts.dump --svg fabric.svg\n"
          "  crosstalk fabric topology.conf,nics=8,cables=16,rate=400Gbps --toml fabric.toml\n"
          "  crosstalk fabric rail-only:hosts=128,nics=8,radix=64,rate=400Gbps \\\n"
          "      --prices switch-port=694,transceiver=199 --link-mtbf 5y --bad-hosts 0.5%",
      .arguments =
          {{"fabric", &options->fabric, "FABRIC",
            "A generator, or fabric files plus KEY=VALUE for what they omit", true},
           {"--diff", &options->diff, "OBSERVED",
            "Compare a discovered fabric with this one, cable by cable"},
           {"--audit", &options->audit, "",
            "Name the links, switches and hosts that differ from their peers"},
           {"--counters", &options->counters, "[BEFORE,]AFTER",
            "Judge saved switch counters, such as ibqueryerrors's output"},
           {"--switch-names", &options->switch_names, "FILE",
            "A table of the counters' names for switches and ports, and the fabric's"},
           {"--json", &options->json, "", "Print JSON"},
           {"--svg", &options->svg, "OUT", "Also write a drawing"},
           {"--toml", &options->toml, "OUT", "Also write the fabric in Crosstalk's own format"},
           {"--prices", &options->prices, "PART=N,...",
            "The price of a switch, switch-port, cable, transceiver or nic"},
           {"--watts", &options->watts, "PART=N,...", "The power of the same parts"},
           {"--link-mtbf", &options->link_mtbf, "TIME", "One link's mean time between failures"},
           {"--bad-hosts", &options->bad_hosts, "SHARE",
            "The chance that a host is slow or failed"},
           {"--confidence", &options->confidence, "SHARE",
            "The probability that the spares suffice (99%)"},
           {"--spare-hosts", &options->spare_hosts, "N", "How many of the hosts are spares"},
           {"--force", &options->force, "", "Replace existing files"}},
      .run = [options] {
        if (!options->switch_names.empty() && options->counters.empty())
          throw InputError("--switch-names needs --counters");
        const bool checks = options->audit || !options->diff.empty() || !options->counters.empty();
        return checks ? check_fabric(*options) : describe(*options);
      }};
}

}  // namespace crosstalk
