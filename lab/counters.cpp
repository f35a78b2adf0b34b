#include "lab/counters.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <numeric>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "lab/relay.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

std::int64_t microseconds(Duration time) { return time.count() / 1000; }

template <class Values>
auto total(const Values& values) {
  return std::accumulate(values.begin(), values.end(), typename Values::value_type{});
}

std::string switch_csv(const Network& network, const Fabric& blueprint, const LabOptions& options,
                       std::span<const LaneCounts> counts) {
  const Adjacency adjacency(blueprint);
  std::string text = fmt::format("switch,port,bytes_in,bytes_out,errors_in{}{}\n",
                                 options.lossless ? ",pause_frames_out,pause_us_in" : "",
                                 options.ecn ? ",ecn_marks" : "");
  for (int node = blueprint.nic_count(); node < blueprint.node_count(); ++node) {
    network.enter(network.layout().space_of(node));
    const std::string table = read_system_file("/proc/self/net/dev").value_or("");
    for (const auto& neighbour : adjacency.all(node)) {
      const LinkDirection out = direction_from(blueprint, neighbour.link, node);
      const LaneCounts& sent = counts[out.index()];
      const LaneCounts& received = counts[out.reversed().index()];
      const Layout::Cable& cable = network.layout().cables()[neighbour.link];
      const auto [bytes_in, bytes_out] =
          byte_counts(table, (out.is_up() ? cable.lower : cable.upper).name);
      text += fmt::format("{},{},{},{},{}", csv_text_cell(blueprint.node_name(node)),
                          csv_text_cell(blueprint.link_name(neighbour.link)), bytes_in, bytes_out,
                          received.corrupted);
      if (options.lossless)
        text += fmt::format(",{},{}", total(received.pauses), microseconds(total(sent.paused)));
      text += options.ecn ? fmt::format(",{}\n", sent.marks) : "\n";
    }
  }
  return text;
}

fs::path switch_pipe() { return lab_folder / "switches.csv"; }

}  // namespace

std::span<LaneCounts> share_lane_counts(const Fabric& fabric) {
  const std::size_t directions = 2 * fabric.links.size();
  void* memory = ::mmap(nullptr, (directions + 1) * sizeof(LaneCounts), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require_call(memory != MAP_FAILED, "share its counters");
  return {static_cast<LaneCounts*>(memory), directions};
}

fs::path nic_counters_folder(const std::string& host) { return lab_folder / "counters" / host; }

NicPublisher::NicPublisher(const Network& network, const LabOptions& options,
                           std::span<const LaneCounts> counts)
    : has_pauses_(options.lossless), counts_(counts) {
  const Fabric& fabric = network.built().fabric;
  const Adjacency adjacency(fabric);
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    const fs::path folder = nic_counters_folder(fabric.hosts[fabric.nics[nic].host].name);
    fs::create_directories(folder);
    nics_.push_back({folder / network.layout().host_cable(nic).lower.name});
    for (const auto& neighbour : adjacency.all(nic))
      nics_.back().sending.push_back(direction_from(fabric, neighbour.link, nic));
  }
  publish();
}

std::pair<std::string_view, std::string_view> byte_counts(std::string_view table,
                                                          const std::string& interface) {
  constexpr std::size_t sent_column = 8;
  for (const auto line : split(table, '\n'))
    if (line.starts_with(interface + ':')) {
      const auto columns = words(line.substr(interface.size() + 1));
      return {columns.at(0), columns.at(sent_column)};
    }
  return {};
}

std::string relay_statistics(std::span<const LaneCounts> counts,
                             const std::vector<LinkDirection>& sending, bool has_pauses) {
  LaneCounts sum;
  for (const LinkDirection direction : sending) {
    sum.corrupted += counts[direction.reversed().index()].corrupted;
    for (int each = 0; each < lab_classes; ++each) {
      sum.pauses.at(each) += counts[direction.index()].pauses.at(each);
      sum.paused.at(each) += counts[direction.index()].paused.at(each);
    }
  }
  std::string text = fmt::format("rx_crc_errors_phy: {}\n", sum.corrupted);
  for (int each = 0; each < lab_classes && has_pauses; ++each)
    text += fmt::format("rx_prio{0}_pause: {1}\nrx_prio{0}_pause_duration: {2}\n", each,
                        sum.pauses.at(each), microseconds(sum.paused.at(each)));
  return text;
}

void NicPublisher::publish() {
  const fs::path draft = lab_folder / "counters" / ".draft";
  for (Nic& nic : nics_) {
    std::string text = relay_statistics(counts_, nic.sending, has_pauses_);
    if (text == nic.published) continue;
    require_call(write_system_file(draft, text), "write a NIC's counters");
    fs::rename(draft, nic.file);
    nic.published = std::move(text);
  }
}

void offer_switch_counters() {
  const fs::path draft = lab_folder / ".pipe";
  require_call(::mkfifo(draft.c_str(), 0600) == 0, "create the pipe for its switch counters");
  fs::rename(draft, switch_pipe());
}

void serve_switch_counters(const Network& network, const Fabric& blueprint,
                           const LabOptions& options, std::span<const LaneCounts> counts) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  while (true) {
    const Descriptor reader(::open(switch_pipe().c_str(), O_WRONLY | O_CLOEXEC));
    require_call(static_cast<bool>(reader), "serve its switches' counters");
    // The next reader gets a pipe of its own, or this one might read on into its table.
    offer_switch_counters();
    const std::string text = switch_csv(network, blueprint, options, counts);
    std::ignore = ::write(reader.get(), text.data(), text.size());
  }
}

}  // namespace crosstalk
