#include "watch/watch_session.hpp"

#include <cstdio>

#include "core/error.hpp"
#include "core/text.hpp"
#include "watch/live_text.hpp"

namespace crosstalk {
namespace {

/// A terminal that has gone must not end the watch.
void say(const std::string& text) { std::ignore = std::fputs(text.c_str(), stderr); }

/// Before the record is made, so that a refusal leaves nothing behind.
std::string checked_job_table(const WatchFiles& files) {
  check_output_path(files.record, files.existing);
  std::string text = files.jobs.empty() ? "" : read_text_file(files.jobs);
  parse_job_table(text, files.jobs);
  if (!files.prometheus.empty()) write_output_file(files.prometheus, "", Existing::replace);
  return text;
}

}  // namespace

WatchSession::WatchSession(WatchFiles files, RecordHeader header, Duration span)
    : files_(std::move(files)),
      span_(span),
      span_end_(span),
      job_table_(checked_job_table(files_)),
      last_read_(job_table_),
      recorder_(files_.record, std::move(header), files_.existing),
      watcher_(recorder_.header()) {
  if (!files_.jobs.empty()) list_jobs();
}

void WatchSession::take(const Readings& readings) {
  recorder_.take(readings);
  watcher_.take(readings);
}

void WatchSession::tend(Duration elapsed) {
  if (elapsed >= span_end_) close_span(elapsed);
  recorder_.tend(elapsed.count());
}

void WatchSession::stop(Duration elapsed) {
  close_span(elapsed);
  recorder_.commit_phase(elapsed.count());
  try {
    write_prometheus(false);
  } catch (const Error& failure) {
    say(fmt::format("crosstalk: warning: {}\n", failure.what()));
  }
}

void WatchSession::close_span(Duration elapsed) {
  span_end_ = elapsed + span_;
  const std::vector<AlertChange> changes = watcher_.close_span();
  recorder_.take(watcher_.job_rates(), changes, elapsed.count());
  say(span_lines(watcher_, changes, std::time(nullptr)));

  const std::set<std::string> earlier = std::exchange(warnings_, {});
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& failure) {
      if (!earlier.contains(failure.what()))
        say(printable(
            fmt::format("crosstalk: warning: {}; the watch goes on as before\n", failure.what())));
      warnings_.insert(failure.what());
    }
  };
  attempt([&] { write_prometheus(true); });
  attempt([&] { follow_job_table(); });
}

/// `squeue > FILE` empties the file first, so a text that does not end a line must be seen twice.
void WatchSession::follow_job_table() {
  if (files_.jobs.empty()) return;
  const std::string text = read_text_file(files_.jobs);
  if (std::exchange(last_read_, text) != text && !text.ends_with('\n')) return;
  if (parse_job_table(text, files_.jobs) == parse_job_table(job_table_, files_.jobs)) return;
  job_table_ = text;
  list_jobs();
}

void WatchSession::list_jobs() {
  const auto table = parse_job_table(job_table_, files_.jobs);
  const int unwatched = watcher_.list_jobs(table);
  say(printable(fmt::format(
      "crosstalk: {} lists {}{}\n", files_.jobs, counted(std::ssize(table), "running job"),
      unwatched == 0
          ? ""
          : fmt::format(", with {} that this watch is not on", counted(unwatched, "host")))));
}

void WatchSession::write_prometheus(bool is_running) {
  if (!files_.prometheus.empty())
    write_output_file(
        files_.prometheus,
        watch_prometheus(watcher_, std::time(nullptr), is_running, recorder_.header().emulated),
        Existing::replace);
}

}  // namespace crosstalk
