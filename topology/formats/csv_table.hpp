#pragma once

#include <string>
#include <vector>

#include "core/csv.hpp"
#include "topology/formats/lines.hpp"

namespace crosstalk {

/// For a header, the columns that every row must fill. Empty for any other row.
using NeededColumns = std::vector<std::size_t> (*)(const std::vector<std::string>& cells);

struct CsvTable {
  CsvRow header;
  std::vector<CsvRow> rows;  ///< below the header, without its repeats
};

bool is_csv_header(std::string_view line, NeededColumns needed);

/// Titles may stand above the header. Rows there that could be data are counted in `notes`.
/// `example` is a header, for the message where there is none.
CsvTable read_csv_table(const TextFile& file, NeededColumns needed, std::string_view example,
                        std::vector<std::string>& notes);

}  // namespace crosstalk
