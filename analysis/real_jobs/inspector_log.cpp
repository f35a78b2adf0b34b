#include "analysis/real_jobs/inspector_log.hpp"

#include <nlohmann/json.hpp>

#include "analysis/import/collectives.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "record/lines.hpp"

namespace crosstalk {

/// The fields are those of inspector_json.cc in NCCL 2.30.
struct InspectorReader::Line {
  CommunicatorRow communicator;
  int rank = 0;
  LoggedProcess process;
  std::string collective;
  std::optional<int> peer;
  std::int64_t sequence = 0;
  std::int64_t size = 0;
  std::int64_t length_us = 0;
  bool is_timed = false;
};

namespace {

constexpr std::int64_t latest_us = std::int64_t{1} << 52;

std::int64_t whole_field(const nlohmann::json& object, const std::string& key, std::int64_t least,
                         std::int64_t most) {
  const double value = object.at(key).get<double>();
  if (value < static_cast<double>(least) || value > static_cast<double>(most))
    throw InputError("its {} is out of range", key);
  return static_cast<std::int64_t>(value);
}

InspectorReader::Line parse_inspector_line(std::string_view text) {
  const auto json = nlohmann::json::parse(text);
  const auto& header = json.at("header");
  const auto& metadata = json.at("metadata");
  const std::string kind = json.contains("p2p_perf") ? "p2p" : "coll";
  const auto& call = json.at(kind + "_perf");
  const auto ranks = static_cast<int>(whole_field(header, "n_ranks", 1, most_ranks));
  InspectorReader::Line line{
      .communicator = {header.at("id").get<std::string>(), header.value("comm_name", ""), ranks,
                       static_cast<int>(whole_field(header, "nnodes", 0, ranks))},
      .rank = static_cast<int>(whole_field(header, "rank", 0, ranks - 1)),
      .process = {metadata.at("hostname").get<std::string>(),
                  whole_field(metadata, "pid", 0, INT32_MAX),
                  whole_field(metadata, "dump_timestamp_us", 1, latest_us)},
      .collective = call.at(kind).get<std::string>(),
      .sequence = whole_field(call, kind + "_sn", 0, latest_us),
      .size = whole_field(call, kind + "_msg_size_bytes", 0, largest_size),
      .length_us = whole_field(call, kind + "_exec_time_us", 0, latest_us)};
  if (kind == "p2p") line.peer = static_cast<int>(whole_field(call, "p2p_peer", 0, ranks - 1));
  // That source times only the CPU's queueing of the call.
  line.is_timed = line.length_us > 0 && call.value(kind + "_timing_source", "") != "collective_cpu";
  return line;
}

}  // namespace

bool is_inspector_log(std::string_view text) {
  return text.find("\"inspector_output_format_version\"") != std::string_view::npos;
}

std::set<std::string> InspectorLog::hosts_of(const LoggedCommunicator& communicator) const {
  std::set<std::string> hosts;
  for (const auto& [rank, process] : communicator.processes) hosts.insert(processes[process].host);
  return hosts;
}

void InspectorReader::read(std::string_view text, const std::string& file) {
  std::int64_t number = 0;
  for (const auto line_text : split(text, '\n')) {
    ++number;
    if (line_text.empty()) continue;
    ++log_.lines;
    const auto leave = [&](const std::string& reason) {
      auto& [count, first] = log_.unused_lines[reason];
      if (count++ == 0) first = fmt::format("{}:{}", file, number);
    };
    std::optional<Line> line;
    try {
      line = parse_inspector_line(line_text);
    } catch (const nlohmann::json::exception&) {
      leave("it is cut short, or is not Inspector's");
    } catch (const InputError& error) {
      leave(error.what());
    }
    if (!line) continue;
    if (!line->is_timed) leave("it has no kernel time");
    located(fmt::format("{}:{}", file, number), [&] { add(*line); });
  }
}

void InspectorReader::add(const Line& line) {
  const auto [entry, is_new_process] =
      process_numbers_.try_emplace({line.process.host, line.process.pid}, log_.processes.size());
  if (is_new_process) log_.processes.push_back(line.process);
  const int process = entry->second;
  const std::int64_t time_us = line.process.last_line_us;
  log_.processes[process].last_line_us = std::max(log_.processes[process].last_line_us, time_us);
  log_.first_line_us = log_.first_line_us == 0 ? time_us : std::min(log_.first_line_us, time_us);

  Folded& folded =
      folded_.try_emplace(line.communicator.id, Folded{{line.communicator}}).first->second;
  LoggedCommunicator& communicator = folded.communicator;
  if (communicator.processes.try_emplace(line.rank, process).first->second != process ||
      communicator.row.ranks != line.communicator.ranks)
    throw InputError(
        "communicator {} has another rank {} or size in an earlier line; import one run of a job "
        "at a time",
        communicator.row.id, line.rank);
  if (!line.peer) {
    std::int64_t& last = communicator.last_sequences[line.collective][line.rank];
    last = std::max(last, line.sequence);
  }
  if (!line.is_timed) return;

  const LoggedCollective* known = line.peer ? nullptr : find_collective(line.collective);
  const bool is_shared_out = known != nullptr && known->is_shared_out;
  const CollectiveRow own{.collective = line.collective,
                          .size = line.size * (is_shared_out ? communicator.row.ranks : 1),
                          .sequence = line.sequence,
                          .time_ns = time_us * 1000,
                          .transfer_ns = line.length_us * 1000,
                          .longest_ns = line.length_us * 1000,
                          .ranks = 1};
  if (line.peer) {
    const auto [from, to] = line.collective == "Recv" ? std::pair(*line.peer, line.rank)
                                                      : std::pair(line.rank, *line.peer);
    if (from != to)
      folded.messages[std::minmax(from, to)].emplace_back(own).collective =
          from < to ? "Send up" : "Send down";
    return;
  }
  const auto [found, is_new] =
      folded.calls.try_emplace({line.collective, line.sequence}, Call{own, process});
  Call& call = found->second;
  // No rank can end these before the last has begun, so the shortest time has no waiting in it. A
  // broadcast's root can.
  const bool all_wait = is_shared_out || (known != nullptr && known->is_summed_to_all);
  if (!all_wait) call.last_to_arrive = -1;
  if (is_new) return;
  ++call.row.ranks;
  call.row.time_ns = std::min(call.row.time_ns, own.time_ns);
  call.row.longest_ns = std::max(call.row.longest_ns, own.longest_ns);
  if (all_wait && own.transfer_ns < call.row.transfer_ns) call.last_to_arrive = process;
  call.row.transfer_ns =
      all_wait ? std::min(call.row.transfer_ns, own.transfer_ns) : call.row.longest_ns;
}

void InspectorReader::add_communicator(LoggedCommunicator communicator, std::vector<Call> calls) {
  std::ranges::stable_sort(calls, {}, [](const Call& call) { return call.row.time_ns; });
  for (Call& call : calls) {
    call.row.communicator = static_cast<int>(log_.communicators.size());
    call.row.time_ns -= log_.first_line_us * 1000;
    log_.length_ns = std::max(log_.length_ns, call.row.time_ns);
    communicator.calls.push_back(std::move(call.row));
    communicator.last_to_arrive.push_back(call.last_to_arrive);
  }
  const std::set<std::string> hosts = log_.hosts_of(communicator);
  communicator.row.hosts = cell_of({hosts.begin(), hosts.end()});
  if (communicator.is_pair || communicator.row.nodes == 0)
    communicator.row.nodes = static_cast<int>(hosts.size());
  log_.communicators.push_back(std::move(communicator));
}

/// With one end's log alone, a transfer cannot be told from a wait.
void InspectorReader::add_pairs(Folded& folded) {
  const LoggedCommunicator& whole = folded.communicator;
  for (auto& [ranks, rows] : folded.messages) {
    const auto [low, high] = ranks;
    if (!whole.processes.contains(low) || !whole.processes.contains(high)) continue;
    std::vector<Call> calls;
    for (CollectiveRow& row : rows) calls.push_back({std::move(row)});
    add_communicator({{fmt::format("{}:{}-{}", whole.row.id, low, high), whole.row.name, 2},
                      {{low, whole.processes.at(low)}, {high, whole.processes.at(high)}},
                      true},
                     std::move(calls));
  }
}

InspectorLog InspectorReader::finish() && {
  for (auto& [id, folded] : folded_) {
    add_pairs(folded);
    std::vector<Call> calls;
    for (auto& entry : std::exchange(folded.calls, {})) calls.push_back(std::move(entry.second));
    add_communicator(std::move(folded.communicator), std::move(calls));
  }
  if (std::ranges::all_of(log_.communicators,
                          [](const LoggedCommunicator& each) { return each.calls.empty(); }))
    throw InputError("the logs have no timed call{}",
                     log_.unused_lines.empty()
                         ? ""
                         : fmt::format("; of {}, {}", log_.unused_lines.begin()->second.second,
                                       log_.unused_lines.begin()->first));
  return std::move(log_);
}

}  // namespace crosstalk
