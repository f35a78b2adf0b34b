#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "patterns/traces/formats.hpp"

namespace crosstalk {
namespace {

/// "CommType.all_reduce" as "all_reduce".
std::string enumerator(const std::string& cell) { return lower(cell.substr(cell.rfind('.') + 1)); }

/// Its calls block, one after another. Its ranks are numbered by tensor group, then by replica,
/// and then by pipeline stage; the groups of experts are the innermost of the replicas.
class AicbReader {
 public:
  void read(const CsvRow& row) {
    if (row.cells.front().starts_with("[rank")) return read_ranks(row.cells.front());
    if (headings_.empty()) return read_headings(row);
    const std::string type = enumerator(cell(row, "comm_type"));
    if (type == "epoch_end") return;
    if (type == "computation") return read_compute(cell(row, "msg_size"));
    if (type == "irecv") return trace_.leave_out_receive();
    const auto kind = find_call_kind(type);
    if (!kind) throw InputError("'{}' is no call that can be replayed", printable(type));
    if (headings_.contains("count") && parse_integer(cell(row, "count"), 0, INT32_MAX) != 1)
      throw InputError(
          "its count is not 1, so this is a summary; give the table with a row for each call");
    const std::string group = enumerator(cell(row, "comm_group"));
    const auto ranks = static_cast<int>(parse_integer(cell(row, "comm_group_size"), 1, most_ranks));
    if (degrees_.try_emplace(group, ranks).first->second != ranks)
      throw InputError("{} had {} ranks on an earlier line", printable(group), degrees_[group]);
    stride_in(group);
    groups_.push_back(group);
    trace_.add({*kind, static_cast<Bytes>(parse_integer(cell(row, "msg_size"), 0, largest_size)),
                ranks, 1, trace_.compute_ns, trace_.compute_ns});
  }

  CallTrace finish() && {
    if (headings_.empty()) refuse_format();
    if (trace_.ranks == 0)
      trace_.ranks = static_cast<int>(std::min<std::int64_t>(
          std::max(degree("all"), degree("tp_group") * degree("dp_group") * degree("pp_group")),
          most_ranks));
    CallTrace placed{trace_.ranks, trace_.compute_ns, {}, trace_.left_out};
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      trace_.calls[i].stride =
          static_cast<int>(std::min<std::int64_t>(stride_in(groups_[i]), most_ranks));
      placed.add(trace_.calls[i]);
    }
    return placed;
  }

 private:
  [[noreturn]] static void refuse_format() {
    throw InputError(
        "it is not PyTorch's JSON, Chakra's protobuf, or a table of AICB's with the headings "
        "comm_type, comm_group, comm_group_size and msg_size");
  }

  /// "[rank0 ~ rank127]".
  void read_ranks(const std::string& title) {
    if (!headings_.empty())
      throw InputError("a second table begins, for other ranks; keep the one to replay");
    const auto ends = split(std::string_view(title).substr(1, title.find(']') - 1), '~');
    const auto rank = [](std::string_view end) {
      return parse_integer(end.substr(std::min<std::size_t>(4, end.size())), 0, most_ranks - 1);
    };
    trace_.ranks =
        static_cast<int>(std::max<std::int64_t>(rank(ends.back()) - rank(ends.front()) + 1, 0));
  }

  /// Rows before them are titles.
  void read_headings(const CsvRow& row) {
    std::map<std::string, std::size_t, std::less<>> found;
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      found.emplace(lower(row.cells[column]), column);
    if (!found.contains("comm_type")) return;
    for (const char* needed : {"comm_group", "comm_group_size", "msg_size"})
      if (!found.contains(needed)) throw InputError("there is no column {}", needed);
    headings_ = std::move(found);
  }

  [[nodiscard]] const std::string& cell(const CsvRow& row, std::string_view heading) const {
    const std::size_t column = headings_.find(heading)->second;
    if (column >= row.cells.size()) throw InputError("it has no {}", heading);
    return row.cells[column];
  }

  /// With AIOB's timings the size is nanoseconds. Without them it is the matrices' shapes.
  void read_compute(const std::string& size) {
    constexpr std::int64_t longest_ns = 1'000'000'000'000;
    if (size.starts_with('('))
      ++trace_.left_out["computations with no time"];
    else
      trace_.compute_ns += parse_integer(size, 0, longest_ns);
  }

  [[nodiscard]] std::int64_t degree(const std::string& group) const {
    return degrees_.contains(group) ? degrees_.at(group) : 1;
  }

  std::int64_t stride_in(const std::string& group) {
    if (group == "tp_group" || group == "all" || group == "ep_tp_group") return 1;
    // Every rank is in a tensor group, though it may make no call there.
    const std::int64_t replicas = degree("dp_group") * degree("pp_group");
    const std::int64_t tp = degrees_.contains("tp_group") || !degrees_.contains("dp_group")
                                ? degree("tp_group")
                                : std::max<std::int64_t>(trace_.ranks / replicas, 1);
    if (group == "dp_group" || group == "ep_group") return tp;
    if (group == "ep_dp_group") return tp * degree("ep_group");
    if (group == "pp_group") return std::max<std::int64_t>(trace_.ranks / degree(group), 1);
    throw InputError("'{}' is no group of AICB's", printable(group));
  }

  CallTrace trace_;
  std::map<std::string, std::size_t, std::less<>> headings_;
  std::map<std::string, int> degrees_;
  std::vector<std::string> groups_;  ///< of each call
};

}  // namespace

CallTrace read_aicb(const std::string& text) {
  AicbReader reader;
  // The title has spaces and no commas, and would hide how the table is separated.
  std::string table = text;
  if (const auto title = table.find("[rank"); title != std::string::npos) {
    const auto end = std::min(table.find(']', title), table.size() - 1) + 1;
    if (lower(table.substr(0, title)).find("comm_type") == std::string::npos) {
      located("its title", [&] { reader.read({0, {table.substr(title, end - title)}}); });
      table.erase(title, end - title);
    }
  }
  for (const CsvRow& row : parse_csv(table, "line"))
    located(fmt::format("line {}", row.line), [&] { reader.read(row); });
  return std::move(reader).finish();
}

}  // namespace crosstalk
