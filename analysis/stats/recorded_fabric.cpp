#include "analysis/stats/recorded_fabric.hpp"

#include <algorithm>

#include "analysis/stats/fabric_tables.hpp"
#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {

void record_fabric(RecordHeader& header, const Fabric& fabric) {
  store_fabric(header.graph, FabricOrigin::given, fabric);
}

std::optional<Fabric> recorded_fabric(const RecordHeader& header) {
  if (auto fabric = stored_fabric(header.graph, FabricOrigin::given)) return fabric;
  // An old record has only the description, and the files that it names.
  const std::string description = header.fact("fabric");
  if (description.empty()) return std::nullopt;
  return located("the record's fabric", [&] {
    return load_fabric(description, [&](const std::string& path) {
      const auto input = std::ranges::find(header.inputs, path, &InputRow::name);
      if (input == header.inputs.end()) throw InputError("{} is not in the record", path);
      return input->contents;
    });
  });
}

std::vector<double> link_use(const Fabric& fabric, const ArmSummary& arm) {
  std::vector<double> shares(2 * fabric.links.size());
  for (const JobSummary& job : arm.jobs) {
    const auto& phases = arm.jobs.size() > 1 || !job.alone ? job.together : job.alone;
    if (!job.row->link_loads || !phases || !phases->figures) return {};
    for (const CsvRow& row : parse_csv(*job.row->link_loads, "/jobs/link_loads")) {
      const auto link = to_integer(row.cells.front());
      if (!link) continue;
      if (row.cells.size() != 4 || *link < 0 || *link >= std::ssize(fabric.links)) return {};
      const auto rate = fabric.links[*link].rate;
      if (!rate) return {};
      const auto up = LinkDirection::up(static_cast<int>(*link));
      for (const auto& [direction, column] : {std::pair{up, 2}, {up.reversed(), 3}})
        shares[direction.index()] +=
            static_cast<double>(to_integer(row.cells[column]).value_or(0)) / phases->figures->mean /
            rate->bytes_per_second();
    }
  }
  return shares;
}

}  // namespace crosstalk
