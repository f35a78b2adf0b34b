#include <algorithm>
#include <array>
#include <utility>

#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct PerftestVerb {
  std::string_view title;
  std::string_view name;  ///< as in its programs' names
  bool halves_latency;    ///< it prints half of a round trip
};

constexpr auto perftest_verbs = std::to_array<PerftestVerb>({{"Send", "send", true},
                                                             {"Send_imm", "send_imm", true},
                                                             {"RDMA_Write", "write", true},
                                                             {"RDMA_Write_imm", "write_imm", true},
                                                             {"RDMA_Read", "read", false},
                                                             {"Atomic", "atomic", false}});

struct BandwidthColumn {
  std::string_view title;
  double bytes_per_second;
};

/// Its megabyte is 2^20 bytes under either name, and its gigabit 10^9 bits.
constexpr auto bandwidth_columns = std::to_array<BandwidthColumn>(
    {{"average[MB/sec]", 0x1p20}, {"average[MiB/sec]", 0x1p20}, {"average[Gb/sec]", 1e9 / 8}});

/// The last word of each title.
std::vector<std::string_view> perftest_titles(std::vector<std::string_view> header) {
  std::erase_if(header, [](std::string_view word) {
    return !word.starts_with('#') && !word.ends_with(']') && word != "average";
  });
  return header;
}

class PerftestText {
 public:
  PerftestText(const ImportHints& hints, ImportedLog& log) : hints_(hints), log_(log) {}

  void read(std::string_view line, std::size_t number) {
    line_ = number;
    const auto all = words(line);
    if (all.empty()) return;
    if (all.back() == "Test" && all.size() > 2) {
      read_title(all);
    } else if (all[0] == "#bytes") {
      read_header(all);
    } else if (all[0] == "#,") {
      begin_list(all.back());
    } else if (line.starts_with("-----")) {
      if (has_rows_) is_closed_ = true;
    } else if (line.starts_with("Number of qps") && all.size() > 4) {
      qps_ = all[4];
    } else if (line.starts_with("Connection type") && all.size() > 3) {
      connection_ = all[3];
    } else if (contains_any(all[0], "Failed Couldn't Unable") ||
               line.starts_with("Completion with error")) {
      if (failure_.empty()) failure_ = line.substr(0, 200);
    } else if (all.size() == 2 && all[0].ends_with(',') &&
               to_integer(all[0].substr(0, all[0].size() - 1))) {
      read_list_entry(all[1]);
    } else if (!columns_.empty() && to_amount(all[0])) {
      read_row(all);
    }
  }

  /// It warns in the same words of what it can do without, so only a run that stops has failed.
  void finish() {
    if (!origin_.empty() && !is_closed_) {
      if (failure_.empty())
        note_cut_short(log_, origin_);
      else
        note_failure(log_, origin_, failure_);
    }
    columns_.clear();
    failure_.clear();
    iteration_ns_.clear();
    has_rows_ = is_closed_ = false;
  }

 private:
  [[nodiscard]] std::string here() const { return fmt::format("{}:{}", log_.file, line_); }

  /// "RDMA_Write Bidirectional BW Test"
  void read_title(const std::vector<std::string_view>& all) {
    const auto* verb = std::ranges::find(perftest_verbs, all[0], &PerftestVerb::title);
    if (verb == perftest_verbs.end()) return;
    finish();
    origin_ = here();
    verb_ = verb;
    is_bidirectional_ = std::ranges::count(all, "Bidirectional") > 0;
    qps_ = connection_ = "";
  }

  [[nodiscard]] std::optional<std::size_t> column(std::string_view title) const {
    const auto found = std::ranges::find(columns_, title);
    return found == columns_.end() ? std::nullopt
                                   : std::optional<std::size_t>(found - columns_.begin());
  }

  void read_header(const std::vector<std::string_view>& all) {
    if (verb_ == nullptr)
      throw InputError(
          "{}: this table does not say which test ran; keep its title, such as 'RDMA_Write BW "
          "Test'",
          here());
    check_ranks_hint(hints_, 2, here());
    columns_ = perftest_titles(all);
    bandwidth_ = std::ranges::find_if(bandwidth_columns, [&](const BandwidthColumn& each) {
      return column(each.title).has_value();
    });
    const bool is_latency = column("t_avg[usec]").has_value();
    if (is_latency == (bandwidth_ != bandwidth_columns.end()) || !column("#iterations"))
      throw InputError(
          "{}: this table has no t_avg[usec], and no BW average in MB/sec, MiB/sec or Gb/sec",
          here());
    log_.runs.push_back(
        {.pattern = fmt::format("perftest:{}_{}{}", verb_->name, is_bidirectional_ ? "bi" : "",
                                is_latency ? "lat" : "bw"),
         .hosts = {"", ""}});
    has_rows_ = is_closed_ = false;
    if (!is_latency)
      log_.remarks.emplace(
          "A bandwidth test's time is a message's size over the average bandwidth.");
    if (is_bidirectional_)
      log_.remarks.emplace("A bidirectional bandwidth is the sum of both directions.");
    if (is_latency && verb_->halves_latency)
      log_.remarks.emplace("The latency of a send or a write is half of a round trip.");
  }

  /// -U and -H each list the latencies before their row. With both, the first list has them all.
  void begin_list(std::string_view unit) {
    if (unit != "usec")
      throw InputError("{}: its times are in {} and not in usec; run it without -C", here(), unit);
    is_second_list_ = !iteration_ns_.empty();
  }

  void read_list_entry(std::string_view text) {
    const auto time = to_amount(text);
    const auto ns = time ? to_iteration_ns(*time * 1e3) : std::nullopt;
    if (!ns) throw InputError("{}: '{}' is not a time", here(), text.substr(0, 80));
    if (!is_second_list_) iteration_ns_.push_back(*ns);
  }

  /// Zero if there is none.
  [[nodiscard]] double microseconds_in(const std::vector<std::string_view>& row,
                                       std::int64_t size) const {
    if (const auto latency = column("t_avg[usec]")) return to_amount(row[*latency]).value_or(0);
    // Two decimals of Gb/sec say little of small messages, whose rate has more digits.
    const auto rate = column("MsgRate[Mpps]");
    const double messages = rate ? to_amount(row[*rate]).value_or(0) * 1e6 : 0;
    const double size_in_units = static_cast<double>(size) / bandwidth_->bytes_per_second;
    const double bandwidth =
        with_more_digits(row[column(bandwidth_->title).value()], messages * size_in_units);
    return bandwidth > 1e-9 ? 1e6 * size_in_units / bandwidth : 0;
  }

  void read_row(const std::vector<std::string_view>& row) {
    std::vector<std::int64_t> iteration_ns = std::exchange(iteration_ns_, {});
    if (row.size() != columns_.size()) return note_skipped_row(log_, line_);
    const auto size = to_message_size(row[0]);
    const auto iterations = to_message_size(row[column("#iterations").value()]);
    const double time = size ? microseconds_in(row, *size) : 0;
    if (!size || !iterations || *iterations == 0 || time <= 0) return note_skipped_row(log_, line_);
    // -U lists the gaps between all iterations. -H leaves out the slowest, and so the tail.
    if (!iteration_ns.empty() && std::ssize(iteration_ns) != *iterations - 1) {
      iteration_ns.clear();
      log_.remarks.emplace(
          "A list of latencies that lacks some, as with -H, is not used; -U has all.");
    }
    has_rows_ = true;
    is_closed_ = false;
    std::vector<LoggedTime>& times = log_.runs.back().times;
    if (times.empty() || times.back().size != size) {
      const std::int64_t count = iteration_ns.empty() ? *iterations : std::ssize(iteration_ns);
      times.push_back({size, time, count, variant(), false, std::move(iteration_ns)});
      return;
    }
    // --run_infinitely prints a row every few seconds. They are parts of one run, and no trials.
    LoggedTime& whole = times.back();
    whole.iterations += *iterations;
    whole.microseconds += (time - whole.microseconds) * static_cast<double>(*iterations) /
                          static_cast<double>(whole.iterations);
  }

  [[nodiscard]] std::string variant() const {
    return std::string(trim(fmt::format("{} {}{}", connection_, qps_.empty() ? "" : "qps=", qps_)));
  }

  const ImportHints& hints_;
  ImportedLog& log_;
  std::size_t line_ = 0;
  // Of the current run:
  std::string origin_;
  const PerftestVerb* verb_ = nullptr;
  bool is_bidirectional_ = false;
  std::string_view connection_;
  std::string_view qps_;
  std::string failure_;
  std::vector<std::string_view> columns_;
  const BandwidthColumn* bandwidth_ = nullptr;
  std::vector<std::int64_t> iteration_ns_;  ///< for the next row
  bool is_second_list_ = false;
  bool has_rows_ = false;
  bool is_closed_ = false;  ///< a rule has followed its last row
};

}  // namespace

void read_perftest(const std::vector<std::string_view>& lines, const ImportHints& hints,
                   ImportedLog& log) {
  PerftestText reader(hints, log);
  for (std::size_t i = 0; i < lines.size(); ++i) reader.read(lines[i], i + 1);
  reader.finish();
  check_pattern_hint(hints, log);
}

}  // namespace crosstalk
