#include "steer/steering_table.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view heading_line =
    "source_host,source_gid,destination_host,destination_gid,flow_label,traffic_class,service_"
    "level";
/// The last row, by which a table that was cut short is known.
constexpr std::string_view end_mark = "end";
constexpr std::string_view ipv4_prefix = "::ffff:";

class SteeringColumns {
 public:
  explicit SteeringColumns(const CsvRow& header) : width_(header.cells.size()) {
    for (const auto name : split(heading_line, ',')) {
      if (std::ranges::count(header.cells, name, lower) != 1)
        throw InputError("the header needs one column {}", name);
      places_[name] = std::ranges::find(header.cells, name, lower) - header.cells.begin();
    }
  }

  /// A spreadsheet may have moved the mark to another column, or filled one of its own beside it.
  [[nodiscard]] bool is_end(const CsvRow& row) const {
    return std::ranges::count(row.cells, end_mark, lower) > 0 &&
           std::ranges::all_of(places_, [&](const auto& column) {
             const std::string cell = cell_of(row, column.first);
             return cell.empty() || lower(cell) == end_mark;
           });
  }

  [[nodiscard]] SteeredFlow flow_in(const CsvRow& row) const {
    constexpr std::int64_t largest_label = 0xfffff;
    if (row.cells.size() > width_) throw InputError("the row has more cells than the header");
    const auto read = [&](std::string_view name, const auto& parse) {
      return located(name, [&] { return parse(cell_of(row, name)); });
    };
    const auto host = [](const std::string& cell) {
      if (cell.empty()) throw InputError("it is empty");
      return cell;
    };
    const auto up_to = [](int most) {
      return [most](const std::string& cell) {
        return cell.empty() ? SteeringEntry::unchanged
                            : static_cast<std::int16_t>(parse_integer(cell, 0, most));
      };
    };
    const auto label = [](const std::string& cell) {
      return static_cast<std::uint32_t>(parse_integer(cell, 1, largest_label));
    };
    return {read("source_host", host),
            read("destination_host", host),
            {{read("source_gid", parse_gid), read("destination_gid", parse_gid)},
             read("flow_label", label),
             read("traffic_class", up_to(UINT8_MAX)),
             read("service_level", up_to(15))}};
  }

 private:
  [[nodiscard]] std::string cell_of(const CsvRow& row, std::string_view name) const {
    const std::size_t place = places_.at(name);
    return place < row.cells.size() ? row.cells[place] : "";
  }

  std::size_t width_;
  std::map<std::string_view, std::size_t> places_;
};

}  // namespace

GidBytes parse_gid(const std::string& text) {
  const std::string as_ipv6 =
      text.find(':') == std::string::npos ? std::string(ipv4_prefix) + text : text;
  GidBytes gid{};
  if (::inet_pton(AF_INET6, as_ipv6.c_str(), gid.data()) != 1 ||
      text.find_first_of(".:") == std::string::npos || gid == GidBytes())
    throw InputError("'{}' is not an IP address", text);
  return gid;
}

std::string gid_text(const GidBytes& gid) {
  std::array<char, INET6_ADDRSTRLEN> letters{};
  const std::string text = ::inet_ntop(AF_INET6, gid.data(), letters.data(), letters.size());
  return text.starts_with(ipv4_prefix) && text.find('.') != std::string::npos
             ? text.substr(ipv4_prefix.size())
             : text;
}

std::string steering_table_text(const std::vector<SteeredFlow>& flows, std::string_view origin) {
  const auto cell = [](std::int16_t value) {
    return value == SteeringEntry::unchanged ? "" : std::to_string(value);
  };
  std::string remark(origin);
  std::ranges::replace(remark, '\n', ' ');
  std::string text = fmt::format("# {}\n{}\n", printable(remark), heading_line);
  for (const auto& [source, destination, entry] : flows)
    text +=
        fmt::format("{},{},{},{},{},{},{}\n", csv_text_cell(source), gid_text(entry.ends.source),
                    csv_text_cell(destination), gid_text(entry.ends.destination), entry.flow_label,
                    cell(entry.traffic_class), cell(entry.service_level));
  return text + std::string(end_mark) + '\n';
}

std::vector<SteeredFlow> parse_steering_table(std::string_view text, const std::string& file) {
  const std::vector<CsvRow> rows = parse_csv(text, file);
  const auto place_of = [&](const CsvRow& row) { return fmt::format("{}:{}", file, row.line); };
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return std::ranges::count(row.cells, "source_gid", lower) > 0;
  });
  if (header == rows.end())
    throw InputError(
        "{} is no steering table, since it has no column source_gid; write one with `crosstalk run "
        "--steering-out`",
        file);
  const auto columns = located(place_of(*header), [&] { return SteeringColumns(*header); });
  if (!columns.is_end(rows.back()))
    throw InputError("{}: the last row is not '{}', so the table may have been cut short",
                     place_of(rows.back()), end_mark);

  std::vector<SteeredFlow> flows;
  std::map<FlowEnds, std::pair<int, int>> classes;
  for (const CsvRow& row : std::span(header + 1, rows.end() - 1))
    if (row.cells != header->cells)
      located(place_of(row), [&] {
        const SteeringEntry& entry = flows.emplace_back(columns.flow_in(row)).entry;
        const std::pair<int, int> own(entry.traffic_class, entry.service_level);
        if (classes.try_emplace(entry.ends, own).first->second != own)
          throw InputError(
              "an earlier row gives these two addresses another class; keep one job's rows");
      });
  if (flows.empty()) throw InputError("{} has no flows", file);
  return flows;
}

std::vector<SteeringEntry> entries_of_host(const std::vector<SteeredFlow>& flows,
                                           const std::string& host,
                                           const std::vector<GidBytes>& gids) {
  const std::string own = short_name(host);
  std::set<GidBytes> listed;
  std::vector<SteeringEntry> entries;
  for (const auto& [source, destination, entry] : flows) {
    if (short_name(destination) == own) listed.insert(entry.ends.destination);
    if (short_name(source) != own) continue;
    listed.insert(entry.ends.source);
    entries.push_back(entry);
  }
  if (listed.empty())
    throw InputError(
        "it is for other hosts, such as {}, and not for {}; write a table on the job's own hosts",
        flows.front().source_host, host);
  if (std::ranges::none_of(gids, [&](const GidBytes& gid) { return listed.contains(gid); }))
    throw InputError(
        "it gives {} the address {}, which no RDMA port there has; write the table again", host,
        gid_text(*listed.begin()));
  for (const SteeredFlow& flow : flows)
    if (listed.contains(flow.entry.ends.source) && short_name(flow.source_host) != own)
      throw InputError("it gives the address {} to both {} and {}; correct the host's name",
                       gid_text(flow.entry.ends.source), host, flow.source_host);
  return entries;
}

}  // namespace crosstalk
