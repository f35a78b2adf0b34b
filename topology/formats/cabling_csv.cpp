#include <algorithm>
#include <array>
#include <set>

#include "core/text.hpp"
#include "topology/formats/cable_list.hpp"
#include "topology/formats/csv_table.hpp"
#include "topology/formats/formats.hpp"

namespace crosstalk {
namespace {

enum class Field { device, port, role, address };

struct FieldNames {
  Field field;
  std::string_view names;
};
constexpr auto field_names = std::to_array<FieldNames>(
    {{Field::device, "device name node host hostname switch devicename nodename"},
     {Field::port, "port interface nic hcaport"},
     {Field::role, "type role kind"},
     {Field::address, "address ip ipaddress"}});

/// What may stand before or after a field's name to say which end it is of.
constexpr auto end_names = std::to_array<std::string_view>(
    {"from source src a sidea aside local 1 host server start",
     "to destination dest dst target b z sideb bside sidez zside remote peer 2 switch end"});

struct Columns {
  std::array<std::map<Field, std::size_t>, 2> ends;
  std::optional<std::size_t> rate;
  std::string rate_unit;  ///< where the heading gives one
  bool second_is_switch = false;
  bool numbers_adapters = false;  ///< UFM's "HCA/Port", where 1 is a host's mlx5_0
};

std::string letters_and_digits(std::string_view text) {
  std::string kept = lower(text);
  std::erase_if(kept,
                [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; });
  return kept;
}

std::optional<std::pair<std::size_t, Field>> end_and_field(const std::string& heading) {
  for (std::size_t end = 0; end < end_names.size(); ++end)
    for (const auto side : words(end_names.at(end))) {
      if (heading == side && side.size() > 1) return std::pair{end, Field::device};
      for (const auto& [field, names] : field_names)
        for (const auto name : words(names))
          if (heading == std::string(side).append(name) ||
              heading == std::string(name).append(side))
            return std::pair{end, field};
    }
  return std::nullopt;
}

bool take_rate_column(Columns& columns, const std::string& cell, std::size_t column) {
  const std::string heading = letters_and_digits(cell);
  for (const std::string name : {"rate", "speed", "linkspeed", "linkrate", "bandwidth"}) {
    if (!heading.starts_with(name)) continue;
    columns.rate = column;
    // The unit keeps its case, which tells bits from bytes.
    const std::string unit = cell.substr(std::min(cell.find_first_of("GMgm"), cell.size()));
    columns.rate_unit = unit.substr(0, unit.find_first_of(")]"));
    if (lower(columns.rate_unit).ends_with("bps") &&
        cell.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos)
      columns.rate_unit = lower(columns.rate_unit);
    return true;
  }
  return false;
}

/// A bare "port" or "address" is of the device before it. Other columns are passed over.
Columns columns_of(const std::vector<std::string>& headings) {
  Columns columns;
  std::size_t end = 0;
  std::set<std::pair<std::size_t, Field>> named;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string heading = letters_and_digits(headings[column]);
    if (take_rate_column(columns, headings[column], column)) continue;
    columns.numbers_adapters |= heading == "hcaport";
    if (const auto found = end_and_field(heading)) {
      end = found->first;
      // It takes the place of a bare heading: "name" before "from" is the cable's.
      if (named.insert(*found).second) columns.ends.at(end)[found->second] = column;
      columns.second_is_switch |= heading == "switch";
      continue;
    }
    for (const auto& [field, names] : field_names) {
      if (std::ranges::count(words(names), heading) == 0) continue;
      if (field == Field::device) end = columns.ends[0].contains(field) ? 1 : 0;
      if (field != Field::role) columns.ends.at(end).emplace(field, column);
    }
  }
  // SONiC's lists of links give Mb/s.
  if (columns.rate_unit.empty() &&
      std::ranges::count(headings, "startdevice", letters_and_digits) > 0)
    columns.rate_unit = "Mbps";
  return columns;
}

std::vector<std::size_t> device_columns(const std::vector<std::string>& headings) {
  const auto ends = columns_of(headings).ends;
  if (!ends[0].contains(Field::device) || !ends[1].contains(Field::device)) return {};
  return {ends[0].at(Field::device), ends[1].at(Field::device)};
}

std::optional<Rate> rate_in(const std::string& cell, const Columns& columns) {
  if (cell.empty()) return std::nullopt;
  refuse_thousands_point(cell);
  return parse_link_speed(to_real(cell) ? cell + columns.rate_unit : cell);
}

/// In UFM's plans a host is always at the first end, so all at the second are switches.
void mark_second_ends(const CsvTable& table, const Columns& columns, const std::string& file,
                      CableList& list) {
  const std::size_t column = columns.ends[1].at(Field::device);
  const std::size_t after_first = columns.ends[0].at(Field::device) + 1;
  if (after_first > column || letters_and_digits(table.header.cells[after_first]) != "hcaport")
    throw InputError("{}:{}: HCA/Port must follow the first Name, as in UFM's files", file,
                     table.header.line);
  for (const CsvRow& row : table.rows) {
    if (column >= row.cells.size() || row.cells[column].empty()) continue;
    const std::string origin = fmt::format("{}:{}", file, row.line);
    located(origin,
            [&] { list.device(row.cells[column], origin).role = DeviceRole::network_switch; });
  }
}

void name_adapter(CableList::End& end, CableList::Device& device) {
  const auto number = to_integer(end.port);
  if (device.role == DeviceRole::network_switch ||
      CableList::role_called(device.name) == DeviceRole::network_switch || !(number > 0))
    return;
  device.role = DeviceRole::host;
  end.port = fmt::format("mlx5_{}", *number - 1);
}

void read_row(const CsvRow& row, const Columns& columns, const std::string& origin,
              CableList& list) {
  const auto cell = [&](std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : "";
  };
  std::array<CableList::End, 2> ends;
  for (std::size_t end = 0; end < ends.size(); ++end) {
    const auto field = [&](Field wanted) {
      return columns.ends.at(end).contains(wanted) ? cell(columns.ends.at(end).at(wanted)) : "";
    };
    ends.at(end) = {field(Field::device), field(Field::port)};
    if (std::string& port = ends.at(end).port; to_whole(port) && !to_integer(port))
      port.erase(port.rfind('.'));
    const std::string& name = ends.at(end).device;
    if (name.empty()) throw InputError("a cable needs a device at each end");
    CableList::Device& device = list.device(name, origin);
    if (end == 1 && columns.second_is_switch) device.role = DeviceRole::network_switch;
    if (const std::string type = field(Field::role); !type.empty()) {
      device.role = CableList::role_called(type);
      if (device.role == DeviceRole::unknown)
        refuse_unknown("type", type, {"host", "switch", "management"});
    }
    const std::string addresses = field(Field::address);
    for (const auto address : words(addresses))
      list.add_address(name, std::string(address), origin);
  }
  if (columns.numbers_adapters) name_adapter(ends[0], list.device(ends[0].device, origin));
  list.connect(ends[0], ends[1],
               columns.rate ? rate_in(cell(*columns.rate), columns) : std::nullopt, origin);
}

void read_table(const TextFile& file, CableList& list) {
  const CsvTable table =
      read_csv_table(file, device_columns, "from,from_port,to,to_port", list.notes);
  const Columns columns = columns_of(table.header.cells);
  if (columns.numbers_adapters) mark_second_ends(table, columns, file.path, list);
  for (const CsvRow& row : table.rows) {
    const std::string origin = fmt::format("{}:{}", file.path, row.line);
    located(origin, [&] { read_row(row, columns, origin, list); });
  }
}

}  // namespace

bool marks_cabling_csv(std::string_view line) { return is_csv_header(line, device_columns); }

Assembly read_cabling_csv(TextFiles files, const Parameters& parameters) {
  CableList list;
  for (const TextFile& file : files) read_table(file, list);
  return std::move(list).assemble(parameters);
}

}  // namespace crosstalk
