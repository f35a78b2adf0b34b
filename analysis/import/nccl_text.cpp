#include <algorithm>
#include <map>
#include <span>

#include "analysis/import/log_readers.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Words = std::vector<std::string_view>;
constexpr auto nowhere = std::string_view::npos;

std::string_view word_after(const Words& all, std::string_view word) {
  const auto found = std::find(all.rbegin(), all.rend(), word);
  return found == all.rend() || found == all.rbegin() ? "" : *std::prev(found);
}

/// What a table's header says of its rows.
struct Layout {
  std::size_t leading = 0;  ///< columns before the first time
  std::size_t half = 0;     ///< from one time to the next, or to the end
  // Counted from the time:
  std::size_t algbw = 0;
  std::size_t busbw = 0;
  std::optional<std::size_t> wrong;
  std::vector<bool> in_place;  ///< for each half
  bool has_operation = false;
};

class NcclText {
 public:
  NcclText(const ImportHints& hints, ImportedLog& log, bool knows_hosts)
      : hints_(hints), log_(log), knows_hosts_(knows_hosts) {}

  void read(std::string_view line, std::size_t number) {
    line_ = number;
    line = without_library_message(line);
    if (line.starts_with('#')) {
      drop_partial_row();
      read_comment(line.substr(1));
    } else if (line.find("Test") != nowhere && line.find(" failure") != nowhere) {
      begin_if(!run_);
      if (run_->failure.empty()) run_->failure = line.substr(0, 200);
    } else if (layout_) {
      read_row_part(words(line));
    }
  }

  void finish() {
    drop_partial_row();
    if (run_) add_nccl_run(std::move(*run_), hints_, log_);
    run_.reset();
    layout_.reset();
    group_.clear();
    iterations_ = 0;
  }

 private:
  /// A row is printed in pieces, so `host:pid:tid [0] NCCL INFO ...` may land in the middle of it.
  [[nodiscard]] std::string_view without_library_message(std::string_view line) const {
    const auto mark = std::min(line.find(" NCCL INFO"), line.find(" NCCL WARN"));
    if (mark == nowhere) return line;
    if (layout_ && !run_->hosts.empty())
      if (const auto host = line.substr(0, mark).rfind(run_->hosts.front() + ':'); host != nowhere)
        return trim(line.substr(0, host));
    const auto blank = line.rfind(' ', line.find(':'));
    return blank == nowhere ? "" : trim(line.substr(0, blank));
  }

  void begin_if(bool is_new) {
    if (!is_new) return;
    finish();
    run_ = NcclRun{.origin = fmt::format("{}:{}", log_.file, line_)};
  }

  void read_comment(std::string_view line) {
    const Words all = words(line);
    if (all.empty()) return;
    line = trim(line);
    if (line.starts_with("nccl-tests version") && all.size() > 2) {
      log_.version = join({all.begin() + 2, all.end()}, " ");
    } else if (line.starts_with("Collective test starting:")) {
      begin_if(true);
      run_->program = all.back();
    } else if (all[0] == "nThread") {
      begin_if(!run_ || iterations_ > 0 || layout_);
      read_settings(all);
    } else if (all[0] == "Rank" && all.size() > 1) {
      begin_if(!run_ || layout_);
      // With NCCL_TESTS_SPLIT the table is that of rank 0's group.
      if (run_->hosts.empty()) group_ = word_after(all, "Group");
      if (group_ == word_after(all, "Group"))
        run_->hosts.emplace_back(knows_hosts_ ? word_after(all, "on") : "");
    } else if (all[0] == "out-of-place" || all[0] == "in-place") {
      first_is_in_place_ = all[0] == "in-place";
    } else if (all[0] == "size") {
      begin_if(!run_ || layout_);
      read_header(all);
    } else if (run_ && line.starts_with("Out of bounds")) {
      run_->has_wrong_values |= all.back() == "FAILED";
    } else if (run_ && line.starts_with("Avg bus bandwidth")) {
      run_->is_finished = true;
    }
  }

  void read_settings(const Words& all) {
    for (std::size_t i = 1; i + 1 < all.size(); ++i)
      if (all[i] == "iters:" && all[i - 1] != "warmup" && all[i - 1] != "agg")
        iterations_ = to_integer(all[i + 1]).value_or(0);
  }

  void read_header(const Words& all) {
    if (std::ranges::count(all, "cputime") > 0)
      throw InputError("{}:{}: its times are the CPU's and not the collective's; run it without -C",
                       log_.file, line_);
    const auto first = std::ranges::find(all, "time");
    const auto second = first == all.end() ? first : std::find(first + 1, all.end(), "time");
    const auto place_of = [&](std::string_view heading) {
      return static_cast<std::size_t>(std::find(first, second, heading) - first);
    };
    Layout layout{static_cast<std::size_t>(first - all.begin()),
                  static_cast<std::size_t>(second - first), place_of("algbw"), place_of("busbw")};
    if (layout.leading < 3 || std::max(layout.algbw, layout.busbw) == layout.half)
      throw InputError(
          "{}:{}: expected size, count, type, time, algbw and busbw columns in this header",
          log_.file, line_);
    if (place_of("#wrong") < layout.half) layout.wrong = place_of("#wrong");
    // rccl-tests can leave out the half that is out of place.
    layout.in_place =
        second == all.end() ? std::vector{first_is_in_place_} : std::vector{false, true};
    layout.has_operation = layout.leading > 3 && all[3] == "redop";
    layout_ = std::move(layout);
  }

  void read_row_part(const Words& all) {
    if (all.empty() || !to_amount(all[0]) || run_->is_finished) return;
    const bool begins_row =
        all.size() > 2 && to_integer(all[0]) && to_integer(all[1]) && !to_amount(all[2]);
    if (begins_row || row_.empty()) {
      drop_partial_row();
      row_line_ = line_;
    }
    row_.insert(row_.end(), all.begin(), all.end());
    // Old logs of alltoall, and hypercube's, head a column for the operation and leave it blank.
    const bool lacks_operation = layout_->has_operation && row_.size() > 3 && to_real(row_[3]);
    const std::size_t leading = layout_->leading - (lacks_operation ? 1 : 0);
    if (row_.size() < leading + layout_->in_place.size() * layout_->half) return;
    bool is_whole = true;
    for (std::size_t half = 0; is_whole && half < layout_->in_place.size(); ++half)
      is_whole = add_half(leading, half);
    if (!is_whole) note_skipped_row(log_, row_line_);
    row_.clear();
  }

  bool add_half(std::size_t leading, std::size_t number) {
    const auto half = std::span(row_).subspan(leading + number * layout_->half);
    const auto size = to_integer(row_[0]);
    auto time = to_amount(half[0]);
    const auto algbw = to_amount(half[layout_->algbw]);
    const auto busbw = to_amount(half[layout_->busbw]);
    if (!size || !(time > 0) || !algbw || !busbw || to_amount(row_[2])) return false;
    // From 10 s up, a time is printed with two digits.
    if (algbw > 0 && rounding_of(half[0]) / *time > 10 * rounding_of(half[layout_->algbw]) / *algbw)
      time = with_more_digits(half[0], static_cast<double>(*size) / *algbw / 1e3);
    run_->add_bandwidths(*algbw, *busbw);
    run_->has_wrong_values |= layout_->wrong && to_amount(half[*layout_->wrong]) > 0;
    Words variant(row_.begin() + 2, row_.begin() + static_cast<std::ptrdiff_t>(leading));
    std::erase_if(variant, [](std::string_view word) { return word == "none" || word == "-1"; });
    run_->times.push_back({size, *time, iterations_, join({variant.begin(), variant.end()}, " "),
                           layout_->in_place[number]});
    return true;
  }

  void drop_partial_row() {
    if (!row_.empty()) note_skipped_row(log_, row_line_);
    row_.clear();
  }

  const ImportHints& hints_;
  ImportedLog& log_;
  bool knows_hosts_;
  std::size_t line_ = 0;
  std::optional<NcclRun> run_;
  std::optional<Layout> layout_;
  bool first_is_in_place_ = true;
  std::string group_;
  std::int64_t iterations_ = 0;
  Words row_;
  std::size_t row_line_ = 0;
};

/// A program built without MPI runs once for each rank, as rank 0 of 1, and all print at once.
std::size_t count_interleaved_runs(const Words& lines) {
  std::size_t begun = 0;
  std::size_t ended = 0;
  bool overlap = false;
  for (const auto line : lines) {
    if (!line.starts_with('#')) continue;
    const Words all = words(line.substr(1));
    if (all.size() < 2) continue;
    if (all[0] == "Rank" && all[1] != "0") return 1;
    if (all[0] == "nThread") overlap |= begun++ > ended;
    if (all[0] == "Avg") ++ended;
  }
  return overlap && begun == ended ? begun : 1;
}

}  // namespace

void read_nccl_text(const std::vector<std::string_view>& lines, const ImportHints& hints,
                    ImportedLog& log) {
  // Each such run gets one line of each kind. Which host's it was cannot be told.
  std::vector<std::vector<std::size_t>> runs(count_interleaved_runs(lines));
  std::map<std::string_view, std::size_t> seen;
  for (std::size_t i = 0; i < lines.size(); ++i)
    runs[seen[first_word(trim(lines[i].substr(lines[i].starts_with('#') ? 1 : 0)))]++ % runs.size()]
        .push_back(i);
  for (const auto& numbers : runs) {
    NcclText reader(hints, log, runs.size() == 1);
    for (const std::size_t i : numbers) reader.read(lines[i], i + 1);
    reader.finish();
  }
}

}  // namespace crosstalk
