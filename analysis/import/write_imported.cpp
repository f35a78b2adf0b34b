#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/import/import.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/plan.hpp"
#include "record/notes.hpp"
#include "record/writer.hpp"

namespace crosstalk {
namespace {

using Hosts = std::vector<std::string>;

class RecordBuilder {
 public:
  explicit RecordBuilder(const ImportedLog& log) : log_(log) {
    for (const LoggedRun& run : log.runs) {
      add_ranks(run.hosts);
      hosts_of_pattern_[run.pattern].insert(run.hosts);
      for (const LoggedTime& time : run.times) {
        variants_of_pattern_[run.pattern].insert(time.variant);
        arm_of_size_[time.size];
      }
    }
    for (auto& [size, arm] : arm_of_size_) {
      arm = static_cast<int>(header.arms.size());
      header.arms.push_back({.name = fmt::format("size={}", size)});
    }
    for (const LoggedRun& run : log.runs)
      for (const LoggedTime& time : run.times) add_time(run, time);
    header.planned_phases = std::ssize(phases);
    add_facts();
  }

  RecordHeader header;
  std::vector<PhaseRow> phases;
  std::vector<WindowRow> windows;

 private:
  void add_ranks(const Hosts& hosts) {
    const std::size_t first = header.ranks.size();
    const std::size_t count = std::max<std::size_t>(hosts.size(), 1);
    if (!ranks_of_hosts_
             .try_emplace(hosts, count == 1 ? std::to_string(first)
                                            : fmt::format("{}-{}", first, first + count - 1))
             .second)
      return;
    if (first + count > most_ranks)
      throw InputError("{} has more than {} ranks", log_.file, most_ranks);
    for (std::size_t rank = 0; rank < count; ++rank)
      header.ranks.push_back({hosts.empty() ? "" : hosts[rank]});
  }

  void add_time(const LoggedRun& run, const LoggedTime& time) {
    // A name says only what tells the job from the log's others.
    std::string variant = variants_of_pattern_[run.pattern].size() > 1 ? ' ' + time.variant : "";
    if (time.in_place) variant += " in-place";
    std::string name = run.pattern + variant;
    if (hosts_of_pattern_[run.pattern].size() > 1)
      name += " on ranks " + ranks_of_hosts_[run.hosts];
    const int arm = arm_of_size_[time.size];
    const auto [job, is_new] = job_rows_.try_emplace({arm, name}, header.jobs.size());
    if (is_new)
      header.jobs.push_back(
          {.arm = arm,
           .name = name,
           .pattern = run.pattern,
           .size = time.size,
           .ranks = ranks_of_hosts_[run.hosts],
           .transport = log_.library,
           .bus_factor = run.bus_factor,
           .work = describe_work(run.pattern, std::ssize(run.hosts), time.size, {}, {},
                                 run.pattern.find("reduce") != std::string::npos) +
                   variant,
           .protocol = std::string(name_of(Protocol::library))});
    windows.push_back({.phase = static_cast<int>(phases.size()),
                       .job = job->second,
                       .iterations = time.iterations,
                       .average_ns = time.microseconds * 1e3});
    phases.push_back({arm, trials_of_job_[job->second]++, "alone", job->second});
  }

  void add_facts() {
    std::set<std::string> variants;
    for (const auto& [pattern, own] : variants_of_pattern_) variants.insert(own.begin(), own.end());
    header.about = {{"imported", log_.tool},
                    {"log", std::filesystem::path(log_.file).filename().string()},
                    {"benchmark_version", log_.version},
                    {"data_types", join({variants.begin(), variants.end()})}};
    std::vector<Finding> notes = log_.notes;
    if (ranks_of_hosts_.contains({})) {
      header.about.push_back({"ranks", "unknown"});
      notes.push_back(
          {.code = codes::log_ranks_unknown,
           .summary = "The log does not say how many ranks ran, so there is no bus bandwidth.",
           .advice = "Import it with --ranks N."});
    }
    for (const Finding& note : notes) header.notes.push_back(note_of(note));
  }

  const ImportedLog& log_;
  std::map<Hosts, std::string> ranks_of_hosts_;
  std::map<std::string, std::set<Hosts>> hosts_of_pattern_;
  std::map<std::string, std::set<std::string>> variants_of_pattern_;
  std::map<std::int64_t, int> arm_of_size_;
  std::map<std::pair<int, std::string>, int> job_rows_;
  std::map<int, int> trials_of_job_;
};

}  // namespace

void write_imported(const ImportedLog& log, const std::filesystem::path& path, Existing existing) {
  const RecordBuilder record(log);
  RecordWriter writer(path, record.header, existing);
  writer.append(record.phases);
  writer.append(record.windows);
  writer.commit_phase();
  writer.finish();
}

}  // namespace crosstalk
