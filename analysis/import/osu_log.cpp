#include <algorithm>
#include <map>
#include <utility>

#include "analysis/import/collectives.hpp"
#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Words = std::vector<std::string_view>;

/// Titles hold single spaces, so each is known by its last word.
std::vector<std::string> column_titles(const Words& header) {
  std::vector<std::string> titles(1);
  for (const auto word : header) {
    titles.back() += lower(word);
    const std::string& title = titles.back();
    if (title.ends_with(')') || title.ends_with("/s") || title == "size" || title == "iterations" ||
        title == "validation")
      titles.emplace_back();
  }
  titles.pop_back();
  return titles;
}

/// The words of a title that name its test, in lower case.
Words test_words(std::string& title) {
  title = lower(title);
  Words all = words(title);
  all.erase(std::ranges::find(all, "test"), all.end());
  std::erase_if(all, [](std::string_view word) {
    return word == "osu" || word == "mpi" || word.starts_with("mpi-") || word == "personalized" ||
           word == "exchange" || word == "/";
  });
  return all;
}

class OsuText {
 public:
  OsuText(const ImportHints& hints, ImportedLog& log) : hints_(hints), log_(log) {}

  void read(std::string_view line, std::size_t number) {
    line_ = number;
    const Words all = words(line.starts_with('#') ? line.substr(1) : line);
    if (all.empty()) return;
    if (line.starts_with("MPI startup():")) {
      read_rank(all);
    } else if (!line.starts_with('#')) {
      if (!columns_.empty() && to_amount(all[0])) read_row(all);
    } else if (all[0] == "OSU") {
      begin(std::string(trim(line.substr(1))));
      log_.version = all.back().starts_with('v') ? all.back() : "";
    } else if (all[0] == "Send" && all.size() > 9 && all[1] == "Buffer") {
      // As in "Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)".
      buffers_ = all[3] == "HOST" && all[9] == "HOST"
                     ? ""
                     : lower(fmt::format("{}-to-{}", all[3], all[9]));
    } else if (all[0] == "Datatype:") {
      datatype_ = all.back().substr(0, all.back().find('.'));
    } else if (!log_.runs.empty() &&
               (all[0] == "Size" || all[0] == "Avg" || all[0] == "Overall(us)")) {
      read_header(all);
    }
  }

 private:
  [[nodiscard]] std::string here() const { return fmt::format("{}:{}", log_.file, line_); }

  /// Intel MPI lists the ranks when I_MPI_DEBUG is set: rank, process, host and CPUs.
  void read_rank(const Words& all) {
    if (all.size() > 4 && to_integer(all[2]) && to_integer(all[3]))
      listed_[*to_integer(all[2])] = all[4];
  }

  void begin(std::string title) {
    LoggedRun& run = log_.runs.emplace_back();
    for (const auto& [rank, host] : listed_) run.hosts.push_back(host);
    listed_.clear();
    columns_.clear();
    datatype_.clear();
    has_noted_wrong_ = false;
    size_scale_ = 1;
    buffers_ = contains_any(lower(title), "mpi-cuda mpi-rocm mpi-openacc mpi-sycl") ? "device" : "";
    Words name = test_words(title);
    const std::string whole = join({name.begin(), name.end()}, "-");
    const bool is_pair =
        whole == "latency" || whole == "bandwidth" || whole == "bi-directional-bandwidth";
    if (run.hosts.empty()) run.hosts.resize(is_pair ? 2 : hints_.ranks.value_or(0));
    const auto ranks = static_cast<int>(run.hosts.size());
    // It halves the round trip, which is a pingpong's iteration.
    time_scale_ = whole == "latency" ? 2 : 1;
    run.pattern = whole == "latency" ? "pingpong" : "osu:" + whole;

    const bool is_nonblocking = std::erase(name, "non-blocking") > 0;
    std::erase(name, "latency");
    const std::string operation = join({name.begin(), name.end()}, "");
    const LoggedCollective* collective = find_collective(operation);
    if (collective != nullptr || operation == "barrier")
      run.pattern = fmt::format("mpi:{}{}", is_nonblocking ? "i" : "",
                                collective != nullptr ? collective->name : "barrier");
    if (collective == nullptr) return;
    if (ranks > 0) run.bus_factor = collective->bus_factor(ranks);
    if (!collective->is_shared_out || collective->name == "reduce-scatter") return;
    if (ranks == 0)
      throw InputError(
          "{}: its sizes are one rank's share, and it does not say how many ran; pass --ranks N",
          here());
    size_scale_ = ranks;
  }

  [[nodiscard]] std::optional<std::size_t> column(
      std::initializer_list<std::string_view> titles) const {
    for (const auto title : titles)
      if (const auto found = std::ranges::find(columns_, title); found != columns_.end())
        return found - columns_.begin();
    return std::nullopt;
  }

  void read_header(const Words& all) {
    columns_ = column_titles(all);
    time_ = column({"purecomm.(us)", "avglatency(us)", "latency(us)"});
    bandwidth_ = column({"bandwidth(mb/s)", "bi-bandwidth(mb/s)", "mb/s"});
    if (!time_ && !bandwidth_)
      throw InputError("{}: this table has no latency in us and no bandwidth in MB/s", here());
  }

  void read_row(const Words& all) {
    if (all.size() != columns_.size()) return note_skipped_row(log_, line_);
    const auto cell = [&](std::string_view title) {
      const auto index = column({title});
      return index ? all[*index] : std::string_view("0");
    };
    const auto size = to_message_size(cell("size"));
    const auto value = to_amount(all[time_ ? *time_ : bandwidth_.value()]);
    if (!size || !(value > 0) || (!time_ && *size == 0)) return note_skipped_row(log_, line_);
    // A megabyte a second is a byte a microsecond.
    const double time = time_ ? *value * time_scale_ : static_cast<double>(*size) / *value;
    log_.runs.back().times.push_back({*size * size_scale_, time,
                                      to_integer(cell("iterations")).value_or(0),
                                      std::string(trim(datatype_ + ' ' + buffers_))});
    if (std::ranges::count(all, "Fail") > 0 && !std::exchange(has_noted_wrong_, true))
      note_wrong_values(log_, here());
  }

  const ImportHints& hints_;
  ImportedLog& log_;
  std::size_t line_ = 0;
  std::map<std::int64_t, std::string> listed_;
  // Of the current table:
  std::vector<std::string> columns_;
  std::optional<std::size_t> time_;
  std::optional<std::size_t> bandwidth_;
  std::string datatype_;
  std::string buffers_;  ///< empty where they are the host's
  double time_scale_ = 1;
  std::int64_t size_scale_ = 1;
  bool has_noted_wrong_ = false;
};

}  // namespace

void read_osu(const std::vector<std::string_view>& lines, const ImportHints& hints,
              ImportedLog& log) {
  OsuText reader(hints, log);
  for (std::size_t i = 0; i < lines.size(); ++i) reader.read(lines[i], i + 1);
  check_pattern_hint(hints, log);
}

}  // namespace crosstalk
